"""The floor of live prediction: whoever has been active lately joins next.

score(u) = log Σ exp(−(now − t) / memory), over u's events at times t before now
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from pydantic import PositiveFloat
from torch import Tensor

from socialml.cascade.batch import Batch, rows_at_once
from socialml.cascade.cascades import Cascades
from socialml.cascade.data import CascadeData
from socialml.cascade.durations import duration
from socialml.cascade.history import History, Timeline
from socialml.cascade.layers.activity import NEVER, Activity, events_by_user
from socialml.cascade.metrics import Ranking, Ranks
from socialml.cascade.task import MANY_USERS, CascadeModel

_MEMORIES = 4.0 ** np.arange(1, -10, -1)  # to choose among, in lengths of the training period
_VALIDATION_QUERIES, _VALIDATION_SCORES = 5000, 10**8  # the most that a memory is tried on


class Recent(CascadeModel):
    """`memory` is in seconds. Without one, the best on validation is taken."""

    uses_gradients = False
    reads_history = True

    def __init__(self, *, memory: PositiveFloat | None, **shared: Any) -> None:
        super().__init__(**shared)
        self.given_memory = memory

    def learn(self, train: Cascades, data: CascadeData) -> None:
        memory = self.given_memory or self._best_memory(data)
        self.keep_json("memory_json", memory)

    def _best_memory(self, data: CascadeData) -> float:
        memories = (_MEMORIES * (np.ptp(data.parts["train"].times) or 1)).tolist()
        if not data.size("val"):
            return memories[len(memories) // 2]
        val = data.whole_part("val")
        most = min(_VALIDATION_QUERIES, max(500, _VALIDATION_SCORES // self.block_width(val)))
        val = val.only(np.arange(0, len(val.queries), -(-len(val.queries) // most)))
        monitor = getattr(self, "monitor", "")

        def merit(memory: float) -> tuple[float, float]:
            ranking, fresh = Ranking(), _unindexed(val)
            for rows, block in self._blocks(fresh, memory):
                ranking.update(val.rule_out(block, rows, self.users), val.targets[rows])
            values = ranking.compute()
            return values.get(monitor, values[data.monitor()]), values["map@100"]

        best = max(memories, key=merit)
        self.notes.append(f"Validation chose model.memory={best:.6g} (seconds)")
        return best

    def chosen_settings(self) -> dict[str, Any]:
        return {"memory": self.memory}

    @cached_property
    def memory(self) -> float:
        return self.kept_json("memory_json")

    def check_state(self) -> None:
        super().check_state()
        self.check_seconds("memory_json")

    def scores(self, batch: Batch) -> Iterator[Tensor]:
        return (block for _, block in self._blocks(batch, self.memory))

    def counted_ranks(self, batch: Batch) -> Ranks | None:
        assert batch.history
        is_large = self.block_width(batch) >= MANY_USERS
        if not (is_large and self.has_scores_of(Recent)) or len(batch.history.fresh):
            return None
        found = _activity(batch.history.past, self.memory).ranks(batch)
        return None if found is None else (batch.tensor(found[0]), batch.tensor(found[1]))

    def _blocks(self, batch: Batch, memory: float) -> Iterator[tuple[slice, Tensor]]:
        assert batch.history
        width = self.block_width(batch)
        past, fresh = _activity(batch.history.past, memory), _activity(batch.history.fresh, memory)
        step = rows_at_once(width, self.device)
        for start in range(0, len(batch.queries), step):
            times = batch.now[start : start + step]
            block = np.full((len(times), width), NEVER, np.float32)
            for row in np.argsort(times):
                scores, now = block[row], times[row]
                scores[past.users] = past.log_counts(now)
                scores[fresh.users] = np.logaddexp(scores[fresh.users], fresh.log_counts(now))
                # Users without an earlier event come last, by their share of the training events.
                if len(silent := np.flatnonzero(scores[: self.users] <= NEVER)):
                    lowest = (min(now, past.origin, fresh.origin) - now) / memory
                    scores[silent] = lowest + self.unlisted_order.scores[silent]
            yield slice(start, start + len(times)), batch.tensor(block)

    def explain_suggestions(self, batch: Batch, users: np.ndarray) -> list[list[str]]:
        assert batch.history
        history = batch.history
        return [
            [_activity_of(user, history, now) for user in row]
            for row, now in zip(users.tolist(), batch.now, strict=True)
        ]


def _activity(timeline: Timeline, memory: float) -> Activity:
    return timeline.indexed(("recent", memory), partial(Activity, memory=memory))


def _unindexed(batch: Batch) -> Batch:
    """So that the index of a memory that is only tried does not stay."""
    assert batch.history
    return replace(batch, history=replace(batch.history, past=batch.history.past[:]))


def _activity_of(user: int, history: History, now: float) -> str:
    found = []
    for timeline in (history.past, history.fresh):
        by_user, users, starts = events_by_user(timeline)
        first, last = (starts[np.searchsorted(users, user, side)] for side in ("left", "right"))
        found.append(timeline.times[by_user[first:last]])
    times = np.concatenate(found)
    if not len(times := times[times < now]):
        return "no earlier event"
    return f"{len(times):,} earlier event(s), the last {duration(now - times.max())} before"
