"""Run folders of earlier releases keep opening. A release lists what it wrote in released/.

A new run is cut down to those names, so this fails if one of them goes, or if loading comes to need
a setting or a piece of state that the release did not write.
"""

import json
from pathlib import Path

import pandas as pd
import pytest
import torch
import yaml

import socialml
from socialml.reporting.runs import collect
from tests.test_contract import DEMO, MODELS
from tests.test_predict import BRIEF, SMALLER

RELEASES = {
    path.stem: yaml.safe_load(path.read_bytes())
    for path in Path(__file__).with_name("released").glob("*.yaml")
}
INPUTS = {
    "cascade": pd.DataFrame({"cascade": "a", "user": ["user001", "user007"], "time": [0, 60]}),
    "link": [("person1", "person5"), ("person20", "person77")],
    "rumor": pd.DataFrame({"claim": "a", "text": ["the bridge is closed", "is this true?"]}),
}


def only(names, content):
    kept = {key: value for key, value in content.items() if key.split(".")[0] in names.split()}
    assert {key.split(".")[0] for key in kept} == set(names.split())
    return kept


@pytest.mark.parametrize(
    ("release", "name"), [(key, name) for key in RELEASES for name in RELEASES[key]["models"]]
)
def test_a_released_run_predicts_and_is_reported(release, name, tmp_path):
    wrote, task = RELEASES[release]["models"][name], MODELS[name]["task"]
    result = socialml.train(name, DEMO[task], [*BRIEF, *SMALLER.get(name, [])], folder=tmp_path)
    assert MODELS[name]["_target_"] == wrote["class"]

    checkpoint = torch.load(tmp_path / "best.ckpt", weights_only=True)
    checkpoint["hyper_parameters"] = only(wrote["settings"], checkpoint["hyper_parameters"])
    checkpoint["state_dict"] = only(wrote["state"], checkpoint["state_dict"])
    torch.save(checkpoint, tmp_path / "best.ckpt")
    recorded = only(RELEASES[release]["result"], json.loads((tmp_path / "result.json").read_text()))
    (tmp_path / "result.json").write_text(json.dumps(recorded))

    scores = socialml.load(tmp_path).predict(INPUTS[task]).iloc[:, -1]
    assert len(scores) and scores.notna().all()
    assert socialml.Result.read(tmp_path).metrics == result.metrics
    assert [run.metrics for run in collect([tmp_path]).runs] == [result.metrics]
