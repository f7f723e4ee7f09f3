"""What Hydra calls for each job. In a sweep, a failure is told at once and stops nothing else."""

import os
import shlex
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from socialml.config.composing import PRIMARY, make_job, offer_configs
from socialml.config.errors import config_errors
from socialml.config.hydra_private import copy_configs_quickly
from socialml.config.overrides import for_hydra, plain
from socialml.core.command import cause_of, exit_on_error, interruption, writing_results
from socialml.core.errors import InputError
from socialml.core.measures import Measure
from socialml.engine.ownership import record_failure
from socialml.engine.startup import collecting_after_long_jobs, import_for_good

RESUMING = "To resume, repeat the command"
Score = tuple[float, Measure, str]


def launch(arguments: Sequence[str]) -> None:
    """Run the job or the sweep of these command-line arguments."""
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises, and we choose the wording
    offer_configs()
    copy_configs_quickly()
    with config_errors():
        sys.argv[1:] = for_hydra(arguments)
        hydra.main(config_path=None, config_name=PRIMARY, version_base="1.3")(run_job)()


def run_job(cfg: DictConfig) -> Score | None:
    """In a sweep, returns the validation metric by which a search chooses, and its split."""
    node = HydraConfig.get()
    folder = Path(node.runtime.output_dir)
    if node.mode is not RunMode.MULTIRUN:
        # Exit from here, or Hydra would add a complaint of its own to the message.
        with exit_on_error(), config_errors():
            _single(cfg, folder)
        return None

    with collecting_after_long_jobs():
        outcome = _in_sweep(cfg, folder)
    if isinstance(outcome, str):
        # Unlike the original, this can travel back from another process, and holds no model.
        raise InputError(outcome)
    return outcome


def _in_sweep(cfg: DictConfig, folder: Path) -> Score | str:
    """The job's score, or the first line of its failure."""
    from socialml.core.progress import say

    node = HydraConfig.get()
    shown = (plain(line) for line in node.overrides.task if not line.startswith("+origin="))
    say(f"\n[{node.job.num + 1}] {' '.join(shown)}")
    job = None
    try:
        with config_errors():
            job = make_job(cfg, node, folder, sweep=Path(node.sweep.dir).resolve().name or "sweep")
        if not node.sweep.subdir:
            job = replace(job, folder=job.folder / job.name)

        import_for_good("socialml.engine.training")
        from socialml.core.lightning_private import find_plugins_once
        from socialml.engine.training import run

        find_plugins_once()
        result = run(job)
    except Exception as error:
        headline = cause_of(error).strip().partition("\n")[0]
        kept = job and record_failure(job.folder, headline)
        where = f"\nThe traceback is in {kept}" if kept else f"\n{traceback.format_exc()}"
        expected = isinstance(error, InputError | OSError)
        say(f"[{node.job.num + 1}] FAILED: {cause_of(error)}{'' if expected else where}")
        return headline
    from socialml.engine.terminal import sweep_line

    with writing_results():
        print(sweep_line(result), flush=True)
    score = result.metrics.get("val", {}).get(result.monitor, float("nan"))
    return score, result.measure(result.monitor), result.fingerprint


def _single(cfg: DictConfig, folder: Path) -> None:
    node = HydraConfig.get()
    is_named = any(line.startswith("hydra.run.dir=") for line in node.overrides.hydra)
    if not is_named:
        interruption.advice = f"{RESUMING} with {shlex.quote(f'hydra.run.dir={folder}')}"
    try:
        job = make_job(cfg, node, folder)

        import_for_good("socialml.engine.training")
        from socialml.engine import devices, terminal, training

        if devices.is_follower():
            training.follow(job)
        else:
            result = training.run(job)
            terminal.print_result(result)
            if job.origin and job.trains:
                terminal.print_comparison(result, job.origin.folder)
    finally:
        if not is_named:
            with suppress(OSError):
                folder.rmdir()  # only if empty: Hydra makes it before anything is checked
