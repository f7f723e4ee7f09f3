import gc
import sys
import weakref

import pytest

from socialml.core.errors import InputError
from socialml.engine import startup, sweeping, training


class Weights:
    def __init__(self):
        self.cycle = self


def test_a_failed_job_s_weights_are_freed_before_the_next_job(tmp_path, monkeypatch):
    earlier, alive = [], []

    def run_out_of_memory(job):
        alive.extend(each() is not None for each in earlier)
        weights = Weights()
        earlier.append(weakref.ref(weights))
        gc.collect()  # They are old now, as a trained model is.
        raise MemoryError

    monkeypatch.setattr(training, "run", run_out_of_memory)
    monkeypatch.setattr(startup, "_LONG_JOB", -1)
    monkeypatch.setattr(sweeping, "import_for_good", lambda module: None)
    monkeypatch.setattr(gc, "set_threshold", lambda count: None)
    monkeypatch.setattr(sys, "argv", ["run"])
    monkeypatch.setenv("HYDRA_FULL_ERROR", "1")
    with pytest.raises(InputError, match="2 of 2 jobs failed"):
        sweeping.launch(["-m", "model=bigram", "seed=0,1", f"hydra.sweep.dir={tmp_path}"])
    assert alive == [False]
