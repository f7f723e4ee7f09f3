"""Two floors that only count. A model that does not beat them has learnt nothing."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from socialml.cascade.batch import Batch, rows_at_once
from socialml.cascade.cascades import Cascades
from socialml.cascade.data import CascadeData
from socialml.cascade.metrics import Ranks
from socialml.cascade.shortlist import Shortlist, Unlisted
from socialml.cascade.task import MANY_USERS, CascadeModel
from socialml.core.state import check_indices


class Popularity(CascadeModel):
    """A user's appearances in training cascades, after the first position."""

    uses_gradients = False
    appearances: Tensor

    def learn(self, train: Cascades, data: CascadeData) -> None:
        counts = np.bincount(data.whole_training_part().next_users, minlength=self.candidates)
        self.keep("appearances", counts.astype(np.float32))

    def check_state(self) -> None:
        super().check_state()
        self.check_shape("appearances", self.candidates)

    def scores(self, batch: Batch) -> Iterator[Tensor]:
        for last_users in batch.at_queries(batch.users).split(self.block_rows):
            yield self.appearances.repeat(len(last_users), 1)

    def counted_ranks(self, batch: Batch) -> Ranks | None:
        if self.users < MANY_USERS or not self.has_scores_of(Popularity):
            return None
        nobody = csr_array((len(batch.queries), self.candidates), dtype=np.float32)
        return self._ranks_with_leaders(nobody, batch)

    def _ranks_with_leaders(self, leaders: csr_array, batch: Batch) -> Ranks:
        """Those with a score in [queries, candidates] come first, and the rest by popularity."""
        step, parts = rows_at_once(np.diff(leaders.indptr).max() + 1, torch.device("cpu")), []
        for start in range(0, len(batch.queries), step):
            rows = slice(start, start + step)
            parts.append(self._by_popularity.ranks(Shortlist.of(leaders[rows]), batch, rows))
        higher, tied = np.hstack(parts)
        return batch.tensor(higher), batch.tensor(tied)

    @cached_property
    def _by_popularity(self) -> Unlisted:
        return Unlisted(self.kept_array("appearances"))


class Bigram(Popularity):
    """How often a user came straight after the last one; popularity breaks ties."""

    successions: Tensor  # [2, training queries] each user, and who came next

    def learn(self, train: Cascades, data: CascadeData) -> None:
        super().learn(train, data)
        whole = data.whole_training_part()
        self.keep("successions", np.stack([whole.cascades.users[whole.queries], whole.next_users]))

    def check_state(self) -> None:
        super().check_state()
        self.check_shape("successions", 2, self.successions.numel() // 2)
        last, following = self.kept_array("successions")
        check_indices("successions", last, self.users)
        check_indices("successions", following, self.candidates)

    @cached_property
    def followers(self) -> csr_array:
        last, following = self.kept_array("successions")
        ones = np.ones(len(last), np.float32)
        return csr_array((ones, (last, following)), shape=(self.users, self.candidates))

    @cached_property
    def tie_breaker(self) -> np.ndarray:
        """Levels, not counts: they are few enough to survive as a float32's fraction."""
        levels, level = np.unique(self.kept_array("appearances"), return_inverse=True)
        return level.astype(np.float32) / len(levels)

    def scores(self, batch: Batch) -> Iterator[Tensor]:
        last_users = batch.cascades.users[batch.queries]
        tie_breaker = batch.tensor(self.tie_breaker)
        for start in range(0, len(last_users), self.block_rows):
            counts = self.followers[last_users[start : start + self.block_rows]].tocoo()
            block = tie_breaker.repeat(counts.shape[0], 1)
            cells = batch.tensor(counts.row), batch.tensor(counts.col)
            yield block.index_put_(cells, batch.tensor(counts.data), accumulate=True)

    def counted_ranks(self, batch: Batch) -> Ranks | None:
        # A subclass's `followers` may not be counts, which always outweigh the tie-breaker.
        if self.users < MANY_USERS or type(self) is not Bigram or not self.has_scores_of(Bigram):
            return None
        leaders = self.followers[batch.cascades.users[batch.queries]]
        leaders.data += self.tie_breaker[leaders.indices]
        return self._ranks_with_leaders(leaders, batch)
