"""NumPy and SciPy each bring a BLAS, whose idle threads spin and starve the other's."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  so that its BLAS is loaded before the search
from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For small steps that go back and forth between the two, which threads slow threefold."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield
