"""Composing once gives each job what Hydra would, and users' YAML files come before ours."""

import copy
import pickle

import pytest
from hydra import compose
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.base import Metadata

from socialml.config import catalog
from socialml.config.composing import PRIMARY, compose_job, composer, search_path
from socialml.config.hydra_private import copy_configs_quickly
from socialml.config.sweep_loader import SweepLoader

JOBS = [
    ["model=cn", "data=usair", "data.fold=2", "seed=3"],
    ["seed=4", "model=cn", "++data.extra={a:[1,2]}", "data=usair", "+trainer.precision=32"],
    ["model=cn", "data=usair"],
    ["model=efat", "~model.heads", "model.width='${seed}'", "refit=false", "trainer=ddp_cpu"],
    ["model=efat", "++data.name=a", "+data={name:b}"],
]


def as_plain(config):
    plain = OmegaConf.to_container(config)
    return plain | {"hydra": plain["hydra"] | dict.fromkeys(["sweeper", "help", "hydra_help"])}


def test_each_job_s_config_is_hydra_s_own():
    with composer():
        master = compose(PRIMARY, ["hydra.sweep.dir=here"], return_hydra_config=True)
        hydras = GlobalHydra.instance().config_loader()
        ours = SweepLoader(hydras)
        for job in JOBS:
            expected = hydras.load_sweep_config(master, job)
            assert as_plain(ours.load_sweep_config(master, job)) == as_plain(expected)
        with pytest.raises(HydraException, match="Could not override"):
            ours.load_sweep_config(master, ["model=cn", "data=usair", "model.nothing=1"])
    assert len(ours.composed) == 2
    assert not pickle.loads(pickle.dumps(ours)).composed


def test_a_quick_copy_is_omegaconf_s_own_and_shares_nothing_that_changes(monkeypatch):
    monkeypatch.delattr(Metadata, "__deepcopy__", raising=False)
    with composer():
        config = compose(PRIMARY, return_hydra_config=True)
    folder = config.hydra.run.dir  # which caches the time
    expected = vars(copy.deepcopy(config)._metadata)
    copy_configs_quickly()
    twin = copy.deepcopy(config)
    assert vars(twin._metadata) == expected and twin.hydra.run.dir == folder
    assert OmegaConf.to_container(twin) == OmegaConf.to_container(config)
    shared = [key for key, v in vars(twin._metadata).items() if v is vars(config._metadata)[key]]
    assert not any(isinstance(expected[key], dict | list | set) for key in shared)


def test_a_user_s_yaml_wins_over_ours_of_its_name(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "cn.yaml").write_text("{_target_: mine.Words, task: rumor}")
    (tmp_path / "config.yaml").write_text("seed: 9")  # as a Hydra project of theirs would have
    job = compose_job([*search_path(tmp_path), "model=cn", "data=demo_threads"])
    assert (job.model.target, job.config["seed"]) == ("mine.Words", 0)
    assert catalog.entries("model", [tmp_path])["cn"]["task"] == "rumor"
    assert compose_job(["model=cn", "data=usair"]).model.is_ours


def test_our_tuning_does_not_reach_a_user_s_model_of_the_same_name(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "efat.yaml").write_text("{_target_: mine.Other, task: cascade}")
    own = search_path(tmp_path)
    assert compose_job([*own, "model=efat", "data=douban"]).model.settings == {}
    assert compose_job([*own, "model=hidan", "data=douban"]).model.settings["dropout"] == 0.4
