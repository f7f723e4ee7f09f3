"""Scores for a few candidates a query. Everyone else follows them in one fixed order.

Ranking an answer then costs the list and the prefix, however many users there are.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch

from socialml.cascade.batch import Batch
from socialml.cascade.metrics import UNRANKED
from socialml.core.errors import InputError

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Shortlist(NamedTuple):
    users: Any  # [queries, slots] -1 in an empty slot; nobody twice in a row
    scores: Any  # [queries, slots]
    end: Any = None  # [queries] the end token's score, if it is scored

    @classmethod
    def of(cls, scores: "csr_array") -> "Shortlist":
        """The cells that a sparse [queries, users] holds."""
        counts = np.diff(scores.indptr)
        filled = np.arange(counts.max()) < counts[:, None]
        listed = cls(np.full(filled.shape, -1), np.zeros(filled.shape, np.float32))
        listed.users[filled], listed.scores[filled] = scores.indices, scores.data
        return listed

    def checked(self, width: int, score_eos: bool, queries: int, model: str) -> "Shortlist":
        """As NumPy arrays, with the end token in a slot of its own."""
        users, scores = _array(self.users, np.int64), _array(self.scores, np.float32)
        in_range = -1 <= users.min(initial=0) <= users.max(initial=0) < width - score_eos
        fits = users.ndim == 2 and users.shape == scores.shape and len(users) <= queries
        if not (in_range and fits) or (score_eos and self.end is None):
            raise InputError(
                f"A Shortlist from {model}.scores should hold [queries, slots] users from -1 to "
                f"{width - score_eos - 1} and as many scores, for at most the {queries} queries "
                "left, and `end` if the end token is scored"
            )
        if score_eos:
            users = np.column_stack([users, np.full(len(users), width - 1)])
            scores = np.column_stack([scores, _array(self.end, np.float32)])
        return Shortlist(users, scores)


@dataclass(frozen=True, eq=False)
class Unlisted:
    """The order of those whom a list leaves out. Newcomers tie, after the model's own users."""

    scores: np.ndarray  # [the model's users]

    @cached_property
    def best_first(self) -> np.ndarray:
        return np.argsort(-self.scores, kind="stable")

    @cached_property
    def _places(self) -> tuple[np.ndarray, np.ndarray]:
        """[users] how many score higher than each, and how many the same."""
        _, level, sizes = np.unique(-self.scores, return_inverse=True, return_counts=True)
        return (np.cumsum(sizes) - sizes)[level], sizes[level]

    @cached_property
    def of_newcomers(self) -> float:
        return float(self.scores.min()) - 1

    def ranks(self, listed: Shortlist, batch: Batch, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        """How many candidates beat each answer, and how many equal it, itself included."""
        from socialml.cascade.shortlist_kernel import count_rivals

        known, (above, alike) = len(self.scores), self._places
        answers, queries, now = batch.next_users[rows], batch.queries[rows], batch.now[rows]
        newcomers = batch.history.newcomers_before(now, known) if batch.history else 0
        is_known, clipped = answers < known, np.minimum(answers, known - 1)
        higher = np.where(is_known, above[clipped], known)
        tied = np.where(is_known, alike[clipped], newcomers)
        prefixes = batch.cascades.users, queries - batch.cascades.position[queries], queries + 1
        since = batch.arrivals(known)
        count_rivals(*listed[:2], answers, *prefixes, now, since, above, higher, tied, UNRANKED)
        return higher, tied

    def filled_in(self, listed: Shortlist, width: int) -> np.ndarray:
        """[queries, width] everyone's score."""
        block = np.full((len(listed.users), width + 1), self.of_newcomers, np.float32)
        block[:, : len(self.scores)] = self.scores
        np.put_along_axis(block, listed.users, listed.scores, 1)  # empty slots go to the spare
        return block[:, :width]

    def best(
        self, listed: Shortlist, row: int, batch: Batch, query: int, top: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `top` users for one query of the batch, and their scores."""
        known, event = len(self.scores), batch.queries[query]
        joined = batch.cascades.users[event - batch.cascades.position[event] : event + 1]
        since, now = batch.arrivals(known), batch.now[query]
        users, scores = listed.users[row], listed.scores[row]
        allowed = (users >= 0) & (users < known + len(since)) & ~np.isin(users, joined)
        is_new = allowed & (users >= known)
        allowed[is_new] = since[users[is_new] - known] < now
        order = np.lexsort((users[allowed], -scores[allowed]))[:top]
        users, scores = users[allowed][order], scores[allowed][order]
        if len(users) == top:
            return users, scores
        rest = self.best_first[: top + len(joined)]
        if len(rest) == known:
            rest = np.append(rest, known + np.flatnonzero(since < now))
        rest = rest[~np.isin(rest, np.append(users, joined))][: top - len(users)]
        theirs = np.where(rest < known, self.scores[np.minimum(rest, known - 1)], self.of_newcomers)
        return np.append(users, rest), np.append(scores, theirs)


def _array(values: Any, dtype: type) -> np.ndarray:
    if isinstance(values, torch.Tensor):
        values = values.detach().cpu()
        values = (values.float() if values.is_floating_point() else values).numpy()
    return np.ascontiguousarray(values, dtype)
