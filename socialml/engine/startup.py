"""Keep the garbage collector away from a command's imports, and from a sweep's small jobs."""

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module

_NEW_OBJECTS = 20_000  # between two collections; Python's 700 cost a small job a tenth of its time
_LONG_JOB = 0.5  # seconds


@cache
def import_for_good(*modules: str) -> None:
    """Import modules whose objects will live until the process ends.

    Lightning's imports make over half a million objects and next to no garbage. The collector
    would search them many times while they are made, and again in every later full collection
    and at exit. Freezing concerns the whole process, so only the commands do it, and only once.
    """
    gc.disable()
    try:
        for module in modules:
            import_module(module)
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def collecting_after_long_jobs() -> Iterator[None]:
    """A model and its Trainer form a cycle, so only the collector frees a job's weights.

    Its own rounds become rare, for the rest of the process.
    """
    gc.set_threshold(_NEW_OBJECTS)
    started = time.perf_counter()
    try:
        yield
    finally:
        if time.perf_counter() - started > _LONG_JOB:
            gc.collect()
