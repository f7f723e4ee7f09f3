"""Lightning's own options work as its users expect."""

import os
import signal

import pytest
import torch
from lightning_fabric.utilities import registry
from pytorch_lightning import Trainer

import socialml
from socialml import InputError
from socialml.config.composing import compose_job
from socialml.core.lightning_private import attached_trainer, find_plugins_once
from socialml.engine import devices
from socialml.engine.callbacks import Epochs
from socialml.engine.run_folder import read_curves

CALLBACKS = "pytorch_lightning.callbacks"


def train(folder, *overrides):
    small = ["model.width=8", "model.batch_size=200", "trainer.max_epochs=2"]
    return socialml.train("hidan", "demo_cascades", [*small, *overrides], folder=folder)


def test_callbacks_run_and_the_learning_rate_is_in_the_curves(tmp_path):
    monitor = f"{{_target_:{CALLBACKS}.LearningRateMonitor}}"
    saver = f"{{_target_:{CALLBACKS}.ModelCheckpoint,save_top_k:-1}}"
    stop = f"{{_target_:{CALLBACKS}.EarlyStopping,monitor:val/hits@10,min_delta:1,patience:1}}"
    given = f"+trainer.callbacks=[{monitor},{saver},{stop}]"
    result = train(tmp_path, given, "trainer.max_epochs=5", "refit=true")
    assert result.epochs == 2
    assert [row["lr-AdamW"] for row in read_curves(tmp_path)] == pytest.approx([0.003] * 2)
    assert len(list(tmp_path.rglob("epoch=*.ckpt"))) == 2


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed", "16-mixed"])
def test_clipping_holds_the_weights_back(tmp_path, precision):
    free, held = (
        train(
            tmp_path / clip, f"+trainer.precision={precision}", f"+trainer.gradient_clip_val={clip}"
        )
        for clip in ("1000", "1e-12")
    )
    assert read_curves(held.folder)[1]["train/loss"] > read_curves(free.folder)[1]["train/loss"]


def test_deterministic_holds_for_its_run_alone(tmp_path, monkeypatch):
    during, end = [], Epochs.on_train_epoch_end

    def looking(*arguments):
        during.append(torch.are_deterministic_algorithms_enabled())
        end(*arguments)

    monkeypatch.setattr(Epochs, "on_train_epoch_end", looking)
    train(tmp_path, "+trainer.deterministic=true")
    assert during == [True, True]
    assert not torch.are_deterministic_algorithms_enabled()


def test_validating_every_other_epoch(tmp_path):
    result = train(tmp_path, "+trainer.check_val_every_n_epoch=2", "trainer.max_epochs=3")
    assert (result.epochs, result.best_epoch) == (3, 2)


@pytest.mark.parametrize("refit", ["false", "true"])
def test_diverging_on_the_last_step_fails(tmp_path, refit):
    one_step = ["model.batch_size=1000", "trainer.max_epochs=1", f"refit={refit}"]
    with pytest.raises(InputError, match="training diverged"):
        train(tmp_path, *one_step, "model.learning_rate=1e30")
    assert not (tmp_path / "result.json").exists()


def test_ctrl_c_in_python_is_a_keyboard_interrupt(tmp_path, monkeypatch):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(
        Epochs, "on_train_epoch_end", lambda *_: os.kill(os.getpid(), signal.SIGINT)
    )
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


@pytest.mark.parametrize(("has_cuda", "chosen"), [(False, "cpu"), (True, "cuda")])
def test_the_default_is_cuda_or_the_cpu_and_one_listed_gpu_is_not_ddp(
    monkeypatch, has_cuda, chosen
):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_cuda)
    monkeypatch.setattr(devices, "Trainer", lambda **arguments: arguments)
    one, two = (
        devices.make_trainer(compose_job([f"trainer.devices={d}"]), []) for d in ("[1]", "[0,1]")
    )
    assert (one["accelerator"], one["devices"], "strategy" in one) == (chosen, [1], False)
    assert isinstance(two["strategy"], devices.QuietDDP)


def test_what_we_use_of_lightning_in_private():
    model = socialml.build("bigram", "demo_cascades")[0]
    assert attached_trainer(model) is None
    model.trainer = trainer = Trainer(accelerator="cpu", logger=False)
    assert attached_trainer(model) is trainer


def test_the_trainers_of_a_sweep_look_for_plugins_once(monkeypatch):
    searches = []
    monkeypatch.setattr(registry, "entry_points", lambda group: searches.append(group) or [])
    find_plugins_once.__wrapped__()
    for _ in range(2):
        Trainer(accelerator="cpu", logger=False)
    assert len(searches) == 1


@pytest.mark.parametrize("shortcut", ["fast_dev_run=true", "limit_val_batches=1"])
def test_recorded_scores_are_of_whole_parts(tmp_path, shortcut):
    whole = socialml.train("bigram", "demo_cascades", folder=tmp_path / "whole")
    quick = socialml.train("bigram", "demo_cascades", [f"+trainer.{shortcut}"], folder=tmp_path)
    assert quick.metrics == whole.metrics


@pytest.mark.parametrize("setting", ["overfit_batches=2", "precision=bf16-true", "precision=64"])
def test_what_cannot_work_is_refused_before_training(tmp_path, setting):
    with pytest.raises(InputError, match=f"trainer.{setting.partition('=')[0]}"):
        train(tmp_path, f"+trainer.{setting}")
    assert not list(tmp_path.iterdir())
