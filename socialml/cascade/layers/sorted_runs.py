"""How many of a sequence's first n values pass a bar, for any n, without reading them all."""

import numpy as np
from numba import njit

_FAN = 32


class SortedRuns:
    """Level k holds the values sorted within runs of 32ᵏ, so any start is a few whole runs."""

    def __init__(self, values: np.ndarray) -> None:
        levels = [values]
        while (size := _FAN ** len(levels)) <= len(values):
            levels.append(level := values.copy())
            level[: len(values) // size * size].reshape(-1, size).sort()
        self.levels = np.array(levels)

    def count(self, firsts: np.ndarray, shifts: np.ndarray, bars: np.ndarray) -> np.ndarray:
        """[2, queries] the values that, less the shift and in float32, pass and equal the bar."""
        passing = _count(self.levels, firsts, shifts, np.nextafter(bars, np.float32(np.inf)))
        return np.array([passing, _count(self.levels, firsts, shifts, bars) - passing])


@njit(cache=True, nogil=True)
def _count(
    levels: np.ndarray, firsts: np.ndarray, shifts: np.ndarray, bars: np.ndarray
) -> np.ndarray:
    counts = np.zeros(len(firsts), np.int64)
    for query, bar in enumerate(bars):
        start = 0
        for level in range(len(levels) - 1, -1, -1):
            size = _FAN**level
            while start + size <= firsts[query]:
                counts[query] += _reaching(levels[level, start : start + size], shifts[query], bar)
                start += size
    return counts


@njit(cache=True, nogil=True)
def _reaching(run: np.ndarray, shift: float, bar: np.float32) -> int:
    low, high = 0, len(run)
    if np.float32(run[-1] - shift) < bar:
        return 0
    while low < high:
        middle = (low + high) // 2
        if np.float32(run[middle] - shift) < bar:
            low = middle + 1
        else:
            high = middle
    return len(run) - low
