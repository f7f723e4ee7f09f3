import gc
import weakref

import pytest

from socialml.engine import startup


class Cycle:
    def __init__(self):
        self.itself = self


def test_a_long_job_s_garbage_is_freed_before_the_next_even_if_it_fails(monkeypatch):
    monkeypatch.setattr(startup, "_LONG_JOB", -1)
    monkeypatch.setattr(gc, "set_threshold", lambda count: None)
    with pytest.raises(MemoryError), startup.collecting_after_long_jobs():
        held = Cycle()
        gc.collect()  # It is old now, as a trained model is.
        left = weakref.ref(held)
        del held
        raise MemoryError
    assert left() is None
