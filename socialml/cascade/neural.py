"""What the neural models share: a softmax over all users, and its loss."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from socialml.cascade.batch import Batch
from socialml.cascade.cascades import Cascades
from socialml.cascade.data import CascadeData
from socialml.cascade.layers.ranks import count_rivals
from socialml.cascade.layers.softmax import CrossEntropy, Sampler, logit_blocks
from socialml.cascade.metrics import Ranks, ranks_of
from socialml.cascade.task import CascadeModel
from socialml.core.lightning_private import attached_trainer
from socialml.graph.attention import Neighbourhood
from socialml.nn.precision import products_in
from socialml.nn.row_adam import RowAdamW

EXACT_UP_TO = 30_000  # users; past this, training samples its softmax
SAMPLED_NEIGHBOURS = 32  # and this many of a user's neighbours, or a hub would slow every step
CASCADES_BETWEEN_EPOCHS = 1000  # and about this many validation cascades choose the epoch
POSITIONS = 500  # in a cascade, that have a vector of their own


class NeuralCascadeModel(CascadeModel):
    """A model supplies one state for each query, and sets `output` to a linear layer over it."""

    output: nn.Linear
    mean_emphasis: Tensor

    def __init__(
        self,
        *,
        recency: Annotated[float, Field(ge=0, le=20)] = 0.0,
        softmax: Literal["auto", "exact", "sampled"] = "auto",
        softmax_samples: PositiveInt = 4096,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.recency, self.softmax_samples = recency, softmax_samples
        self.sampled = self.users > EXACT_UP_TO if softmax == "auto" else softmax == "sampled"
        self._sparse_gradients = False

    @abstractmethod
    def encode(self, batch: Batch) -> Tensor:
        """[queries, width]"""

    def output_bias(self) -> Tensor:
        return self.output.bias

    def neighbourhood(self, batch: Batch, self_loops: bool = True) -> Neighbourhood:
        at_most = SAMPLED_NEIGHBOURS if self.sampled and self.training else None
        return Neighbourhood.of(self.graph, batch.cascades.users, self_loops, at_most)

    def fit_once(self, data: CascadeData) -> None:
        if self.sampled:
            self.notes.append(
                f"Training samples its softmax, with {self.softmax_samples:,} draws a batch; "
                "the recorded scores rank every user for every query"
            )
        train = data.whole_training_part()
        emphasis = self._emphasis(train)
        self.keep("mean_emphasis", torch.tensor(float(emphasis.mean())))
        # Starting at popularity saves the many epochs that Adam would take to walk there.
        counts = np.bincount(train.next_users, emphasis / emphasis.mean(), self.candidates) + 1
        self.output.bias.data.copy_(torch.from_numpy(np.log(counts / counts.mean())))
        super().fit_once(data)  # last, so that `learn` may adjust the bias

    def _emphasis(self, batch: Batch) -> np.ndarray:
        """[queries] Users come and go, so where the test lies ahead, newer cascades count more."""
        if batch.newness is None:
            return np.ones(len(batch.queries))
        return np.exp(self.recency * batch.newness)[batch.cascades.owner[batch.queries]]

    def scores(self, batch: Batch) -> Iterator[Tensor]:
        return logit_blocks(self.encode(batch), self.output.weight, self.output_bias())

    def counted_ranks(self, batch: Batch) -> Ranks | None:
        if not self.has_scores_of(NeuralCascadeModel) or self.device.type != "cpu":
            return None
        states, weight = self.encode(batch.unanswered()), self.output.weight
        if (len(states), len(weight)) != (len(batch.queries), self.candidates):
            return None  # The check of its scores says what is wrong.
        return ranks_of(*count_rivals(states, weight, self.output_bias(), batch), self.candidates)

    def validation_step(self, batch: Batch, batch_idx: int = 0) -> None:
        every = 1
        if self.sampled and self.choosing_epoch:
            cascades = np.sum(self.trainer.num_val_batches) * self.hparams["batch_size"]
            every = max(1, cascades // CASCADES_BETWEEN_EPOCHS)
        if batch_idx % every == 0:
            self.judge(batch)

    def loss(self, batch: Batch) -> Tensor:
        return self.next_user_loss(self.encode(batch), batch)

    def next_user_loss(
        self, states: Tensor, batch: Batch, emphasis: Tensor | None = None
    ) -> Tensor:
        """The mean over queries of cross-entropy, weighted by `emphasis` or else by recency."""
        if emphasis is None:
            emphasis = batch.tensor(self._emphasis(batch)) / self.mean_emphasis
        weight, bias = self.output.weight, self.output_bias()
        if self.sampled:
            candidates, log_chance, batch = self._sampler(batch)
            rows = batch.tensor(candidates)
            weight = nn.functional.embedding(rows, weight, sparse=self._sparse_gradients)
            bias = bias.index_select(0, rows) - batch.tensor(log_chance)
        with products_in(torch.float32, states.device):  # it chooses its own formats
            return CrossEntropy.apply(states.float(), weight, bias, emphasis / len(states), batch)

    @cached_property
    def _sampler(self) -> Sampler:
        return Sampler(self.kept_array("joins"), self.softmax_samples)

    def configure_optimizers(self) -> Any:
        if not self.sampled:
            return super().configure_optimizers()
        # A GPU updates a whole table in no time, and neither ranks nor clipping take sparse ones.
        trainer = attached_trainer(self)
        plain = trainer is None or (trainer.world_size == 1 and not trainer.gradient_clip_val)
        self._sparse_gradients = plain and self.device.type == "cpu"
        tables: list[Tensor] = [self.output.weight]
        for module in self.modules():
            if isinstance(module, nn.Embedding) and module.num_embeddings >= self.users:
                module.sparse = self._sparse_gradients
                tables += [] if module.weight is self.output.weight else [module.weight]
        others = [p for p in self.parameters() if all(p is not table for table in tables)]
        rate, decay = self.hparams["learning_rate"], self.hparams["weight_decay"]
        return RowAdamW(others, tables, lr=rate, weight_decay=decay)


class TimedCascadeModel(NeuralCascadeModel):
    """A network that reads the time between events, whatever its unit."""

    def learn(self, train: Cascades, data: CascadeData) -> None:
        self.keep_json("typical_gap", train.typical_gap())

    def check_state(self) -> None:
        super().check_state()
        self.check_seconds("typical_gap")

    @cached_property
    def _typical_gap(self) -> float:
        return self.kept_json("typical_gap")

    def log_gaps(self, batch: Batch) -> Tensor:
        """[events] each event's gap to the one before it, never to the one after."""
        return batch.tensor(np.log1p(batch.cascades.gaps / self._typical_gap))


class PositionEmbedding(nn.Module):
    """A vector for each place in a cascade. Very late ones share the last."""

    def __init__(self, width: int, spread: float = 0.02) -> None:
        super().__init__()
        self.weight = nn.Parameter(spread * torch.randn(POSITIONS, width))

    def forward(self, positions: Tensor) -> Tensor:
        return nn.functional.embedding(positions.clamp(max=POSITIONS - 1), self.weight)


def user_embedding(users: int, width: int) -> nn.Embedding:
    """Starts small: most users occur a few times, too few for Adam to undo a large random start."""
    embedding = nn.Embedding(users, width)
    nn.init.normal_(embedding.weight, std=0.1)
    return embedding
