"""Every user's decayed count of events, at any moment of a timeline."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from socialml.cascade.batch import Batch
from socialml.cascade.history import Timeline
from socialml.core.ragged import starts_of

if TYPE_CHECKING:
    from socialml.cascade.layers.sorted_runs import SortedRuns

NEVER = np.float32(-1e30)  # the log of no events


class Activity:
    """All counts decay alike, so log Σ exp(t / memory) changes only at its user's own events.

    It is worked out once for each event, and a moment is reached by applying or undoing those
    between.
    """

    def __init__(self, timeline: Timeline, memory: float) -> None:
        self.timeline, self.memory = timeline, memory
        self.origin = timeline.times[0] if len(timeline) else np.inf
        by_user, users, starts = events_by_user(timeline)
        self.slot = np.searchsorted(users, timeline.users)
        is_dense = len(users) and users[-1] == len(users) - 1
        self.users = slice(len(users)) if is_dense else users
        totals = (timeline.times[by_user] - self.origin) / memory
        for span in map(slice, starts[:-1].tolist(), starts[1:].tolist()):
            np.logaddexp.accumulate(totals[span], out=totals[span])
        previous = np.roll(totals, 1)
        previous[starts[:-1]] = NEVER
        self.after, self.before = np.empty((2, len(timeline)))
        self.after[by_user], self.before[by_user] = totals, previous
        self.state, self.applied = totals[starts[1:] - 1], len(timeline)

    def log_counts(self, now: float) -> np.ndarray:
        """[self.users] from the events strictly before `now`."""
        applied, wanted = self.applied, self.timeline.before(now)
        if wanted > applied:
            np.maximum.at(self.state, self.slot[applied:wanted], self.after[applied:wanted])
        elif wanted < applied:
            np.minimum.at(self.state, self.slot[wanted:applied], self.before[wanted:applied])
        self.applied = wanted
        return self.state - self._decay(now)

    def ranks(self, batch: Batch) -> np.ndarray | None:
        """[2, queries] the users above and level with each answer, if all have earlier events.

        An event takes its user's count from `before` to `after`, so the users above a bar are the
        events that end above it, less those that began there.
        """
        events, decay = self.timeline.before(batch.now), self._decay(batch.now)
        own = self._log_counts_of(batch.next_users, events, decay)
        if (own <= NEVER).any():
            return None
        ended, began = (runs.count(events, decay, own) for runs in self._sorted)
        rows, joined = batch.prefix_users(slice(None))
        theirs = self._log_counts_of(joined, events[rows], decay[rows])
        ruled_out = rows[theirs > own[rows]], rows[theirs == own[rows]]
        return ended - began - [np.bincount(each, minlength=len(own)) for each in ruled_out]

    def _decay(self, now: np.ndarray | float) -> np.ndarray:
        return np.maximum(0, now - self.origin) / self.memory

    def _log_counts_of(
        self, users: np.ndarray, events: np.ndarray, decay: np.ndarray
    ) -> np.ndarray:
        """Each user's, in float32, once so many events have happened."""
        firsts = users.astype(np.int64) * len(self.timeline)
        latest = self._keys[np.searchsorted(self._keys, firsts + events) - 1] - firsts
        found = (latest >= 0) & (latest < events)
        return np.where(found, self.after[latest * found] - decay, NEVER).astype(np.float32)

    @cached_property
    def _keys(self) -> np.ndarray:
        """[events] rising, by user and then by the event's number."""
        order = events_by_user(self.timeline)[0]
        return self.timeline.users[order].astype(np.int64) * len(self.timeline) + order

    @cached_property
    def _sorted(self) -> list["SortedRuns"]:
        from socialml.cascade.layers.sorted_runs import SortedRuns

        return [SortedRuns(self.after), SortedRuns(self.before)]


def events_by_user(timeline: Timeline) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The events by user and then time, the users, and where each one's events start."""
    return timeline.indexed("by user", _by_user)


def _by_user(timeline: Timeline) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    users, counts = np.unique(timeline.users, return_counts=True)
    return np.argsort(timeline.users, kind="stable"), users, starts_of(counts)
