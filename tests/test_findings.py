"""The pages' figures are the committed runs', and every verdict follows the one rule."""

import re

import pandas as pd
import pytest

from benchmarks.findings import committed, pages, picture, standings
from benchmarks.findings.committed import Place
from benchmarks.findings.verdicts import Claim, judged
from socialml.config.catalog import EXPERIMENTS
from socialml.core.measures import Measure
from socialml.reporting.grouping import studies
from socialml.reporting.records import Run

PLACE = Place("Data", "made up", "data")
RESULTS = EXPERIMENTS / "results"


@pytest.mark.parametrize("path", pages.PAGES, ids=lambda path: path.name)
def test_a_page_s_tables_are_those_of_the_committed_runs(path):
    page = path.read_text("utf-8")
    assert "<!-- end -->" in page
    assert page == pages.filled(page), "run python -m benchmarks.findings"


def test_the_picture_shows_the_committed_figures():
    def texts(svg):
        return re.findall(r">([^<>]+)</text>", svg.decode())

    assert texts(pages.PICTURE.read_bytes()) == texts(picture.svg()) != []


def test_a_headline_is_the_plain_mean_of_all_folds():
    runs = pd.read_csv(RESULTS / "rumor_modern" / "runs.csv")
    runs = runs[(runs["data"] == "pheme") & runs["protocol"].str.startswith("split=event")]
    scores = runs.groupby("model")["test/macro_f1"].agg(["mean", "count"])
    rivals = scores.drop("rumor_stack").query("count == 5")["mean"]
    [line] = [line for line in pages.TABLES["real_use"]().splitlines() if "| PHEME |" in line]
    assert scores.loc["rumor_stack", "count"] == 5
    assert f"{100 * scores.loc['rumor_stack', 'mean']:.1f}" in line
    assert f"`{rivals.idxmax()}` {100 * rivals.max():.1f}" in line.replace("*", "")


@pytest.fixture
def commit(monkeypatch):
    def commit(*rows):
        runs = [
            Run(
                task="task",
                model=model,
                data="data",
                seed=0,
                fingerprint=str(fold),
                code="revision 1",
                replicate={"fold": fold},
                counts={"train": 80, "test": 20},
                settings=settings,
                monitor="f1",
                measures={"f1": vars(Measure("F1"))},
                metrics={"test": {"f1": score}, "val": {"f1": val}},
            )
            for model, scores, val, settings in rows
            for fold, score in enumerate(scores)
        ]
        monkeypatch.setattr(committed, "_studies", lambda _: studies(runs, "test"))

    return commit


@pytest.mark.parametrize(
    ("rivals", "factor", "expected"),
    [
        ({"b": [0.5, 0.52, 0.5]}, 1, "Reproduces"),
        ({"b": [0.5, 0.52, 0.5]}, 2, "Does not"),
        ({"b": [0.5, 0.52, 0.5], "c": [0.95, 0.95, 0.96]}, 1, "Does not"),
        ({"b": [0.5, 0.52, 0.5], "c": [0.6, 0.8, 0.69]}, 1, "Not shown"),
        ({"b": [0.1, 0.2]}, 1, "Not shown"),
        ({"b": [0.5, 0.52, 0.5], "c": []}, 1, "Not shown"),
        ({"b": []}, 1, "Not tested"),
    ],
)
def test_the_rule(commit, rivals, factor, expected):
    commit(("a", [0.7, 0.71, 0.72], 0, {}), *((n, s, 0, {}) for n, s in rivals.items()))
    assert judged(Claim("", [PLACE], "f1", "a", list(rivals), factor), PLACE)[0] == expected


def test_validation_chooses_a_rival_s_setting_and_a_rival_needs_every_split(commit):
    commit(
        ("rumor_stack", [0.7, 0.7], 0.7, {}),
        ("tuned", [0.9, 0.9], 0.1, {"size": 1}),
        ("tuned", [0.6, 0.8], 0.2, {"size": 2}),
        ("partial", [0.99], 0.9, {}),
    )
    [found] = standings.standings([(PLACE, "f1")])
    assert (found.rival.label, found.shown(found.rival)) == ("tuned (size=2)", "70.0")


@pytest.mark.parametrize(
    "folder",
    [f for paper in ("mkemn", "efat", "densenet_lp") for f in sorted(RESULTS.glob(f"{paper}_*"))],
    ids=lambda folder: folder.name,
)
def test_the_rows_of_a_paper_s_table_share_three_runs_and_mkemn_s_five_folds(folder):
    runs = pd.read_csv(folder / "runs.csv")
    runs["run"] = runs["replicate"] + runs["seed"].astype(str)
    for (data, _), table in runs.groupby(["data", "protocol"]):
        shared = set.intersection(*table.groupby("model")["run"].agg(set))
        assert len(shared) >= (5 if data in ("twitter", "pheme") else 3), data
