import os
import shutil

import numpy as np
import pytest
from scipy import stats

from socialml.reporting.runs import collect
from socialml.reporting.tables import overview_tables, study_table
from tests.reporting.fake_runs import read_studies, write_folds, write_run

STRONG, CLOSE, WEAK = [0.91, 0.93, 0.92, 0.95], [0.92, 0.91, 0.92, 0.93], [0.71, 0.75, 0.70, 0.74]


def only_table(root):
    [study] = read_studies(root)
    return study_table(study)


def test_cells_and_tests(tmp_path):
    for model, scores in {"weak": WEAK, "strong": STRONG, "close": CLOSE}.items():
        write_folds(tmp_path, model, scores)
    rows = only_table(tmp_path).rows
    assert [row.label for row in rows] == ["strong", "close", "weak"]
    strong, close, weak = (row.cells["auc"] for row in rows)
    assert (strong.mean, strong.sd, strong.n) == pytest.approx(
        (np.mean(STRONG), stats.tstd(STRONG), 4)
    )
    assert [cell.best for cell in (strong, close, weak)] == [True, False, False]
    assert weak.comparison.p_holm == pytest.approx(2 * stats.ttest_rel(STRONG, WEAK).pvalue)
    assert weak.significant and not close.significant


def test_one_run_has_no_sd_and_no_test(tmp_path):
    write_run(tmp_path, "a", 0.9)
    write_run(tmp_path, "b", 0.8)
    table = only_table(tmp_path)
    assert table.rows[1].cells["auc"].sd is None
    assert any(note.startswith("Too few pairs") for note in table.notes)


@pytest.mark.parametrize(
    "change",
    [{"split": "connected"}, {"fingerprint": "edited file"}, {"fold": 2, "counts": {"nodes": 7}}],
)
def test_other_protocols_and_other_data_get_their_own_table(tmp_path, change):
    write_run(tmp_path, "a", 0.9)
    write_run(tmp_path, "b", 0.8, **change)
    studies = read_studies(tmp_path)
    assert [len(study.runs) for study in studies] == [1, 1]
    assert not list(overview_tables(studies))


def test_overview_joins_data_sets_of_one_protocol(tmp_path):
    write_run(tmp_path, "a", 0.9)
    write_run(tmp_path, "b", 0.7, data="pb")
    write_run(tmp_path, "a", 0.6, data="pb")
    write_run(tmp_path, "a", 0.99, data="power", split="connected")
    [table] = overview_tables(read_studies(tmp_path))
    means = {row.label: {data: c.mean for data, c in row.cells.items()} for row in table.rows}
    assert means == {"a": {"pb": 0.6, "usair": 0.9}, "b": {"pb": 0.7}}


def test_settings_are_rows_and_validation_chooses_among_them(tmp_path):
    for heads, val, test in [(2, 0.9, 0.7), (4, 0.8, 0.8)]:
        metrics = {"val": {"auc": val}, "test": {"auc": test}}
        write_run(tmp_path, "a", None, settings={"heads": heads, "width": 8}, metrics=metrics)
    table = only_table(tmp_path)
    assert [row.label for row in table.rows] == ["a (heads=4)", "a (heads=2)"]
    assert any("Validation chooses a (heads=2)" in note for note in table.notes)


def test_trainer_settings_are_not_averaged_together(tmp_path):
    for epochs in (1, 50):
        write_run(tmp_path, "a", 0.5, training={"trainer.max_epochs": epochs})
    assert [row.n for row in only_table(tmp_path).rows] == [1, 1]


def test_rows_on_different_splits_are_flagged(tmp_path):
    write_folds(tmp_path, "a", STRONG)
    write_folds(tmp_path, "b", WEAK[:3])
    assert any("not all run on the same splits" in note for note in only_table(tmp_path).notes)
    write_run(tmp_path, "a", 0.6, data="pb")
    [overview] = overview_tables(read_studies(tmp_path))
    assert [note.endswith("not like for like (usair).") for note in overview.notes] == [True]


def test_the_worst_audit_finding_is_shown(tmp_path):
    for fold, copies in enumerate([0, 17, 3]):
        finding = {
            "name": "copies",
            "value": copies,
            "text": f"{copies} copies.",
            "alarming": copies > 0,
        }
        write_run(tmp_path, "a", 0.9, fold=fold, audit=[finding])
    [finding] = only_table(tmp_path).findings
    assert finding.alarming and finding.text.startswith("17 copies (the highest")


def test_copies_failures_and_damage_are_left_out_with_a_reason(tmp_path):
    os.utime(
        shutil.copytree(write_run(tmp_path, "a", 0.9), tmp_path / "z_copy") / "result.json", (0, 0)
    )
    files = {"cut/result.json": '{"format": 1', "failed/error.txt": "Boom\nat", "live/job.json": ""}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    found = collect([tmp_path, tmp_path])
    reasons = {folder.name: reason for folder, reason in found.left_out}
    assert len(found.runs) == 1
    assert reasons["z_copy"].startswith("same split, settings and seed")
    assert reasons["cut"].startswith("result.json is not")
    assert (reasons["failed"], reasons["live"]) == ("failed: Boom", "not finished")


def test_several_own_files_are_told_apart_by_name(tmp_path):
    for nodes, path in ((7, "a.csv"), (8, "'my b.csv'")):
        own = {"counts": {"nodes": nodes}, "fingerprint": path, "overrides": [f"data.path={path}"]}
        write_run(tmp_path, "cn", 0.9, data="graph", **own)
    [overview] = overview_tables(read_studies(tmp_path))
    assert list(overview.columns) == ["a.csv", "my b.csv"]


def test_notes_name_a_file_without_the_machines_folders(tmp_path):
    write_folds(tmp_path, "cn", [0.9], notes=["Read 1/2 of /home/ann/data/edges.txt; and a/b.csv"])
    [study] = read_studies(tmp_path)
    assert study_table(study).notes == ["Read 1/2 of edges.txt; and a/b.csv."]
