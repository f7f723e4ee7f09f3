"""The base of every cascade model."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from pydantic import PositiveInt
from pytorch_lightning.trainer.states import TrainerFn
from torch import Tensor

from socialml.cascade.archive import Archive, keep_archive, kept_archive
from socialml.cascade.batch import Batch, rows_at_once
from socialml.cascade.cascades import Cascades
from socialml.cascade.data import CascadeData
from socialml.cascade.history import History
from socialml.cascade.history_proof import HistoryProof
from socialml.cascade.judging import END_TOKEN, Pass
from socialml.cascade.meeting import check_clock, fit_to_model
from socialml.cascade.metrics import CUTOFFS, Ranking, Ranks
from socialml.cascade.prediction import next_users
from socialml.cascade.proof import Proof
from socialml.cascade.readers.events import Reading
from socialml.cascade.shortlist import Shortlist, Unlisted
from socialml.core.data import Part
from socialml.core.errors import InputError
from socialml.core.lightning_private import attached_trainer
from socialml.core.model import Model, curve
from socialml.core.state import check_shapes
from socialml.graph.sparse import Graph
from socialml.tables.dates import DateOrder

if TYPE_CHECKING:
    import pandas as pd

MANY_USERS = 10_000  # with fewer, scoring them all takes less time than loading a compiled kernel


class CascadeModel(Model):
    """A model supplies `scores`, and `learn` for whatever it fits without gradients."""

    graph_use: ClassVar[Literal["none", "optional", "required"]] = "none"
    reads_history: ClassVar[bool] = False  # if so it gets `batch.history`, and may name newcomers
    metric: Ranking
    joins: Tensor  # [users] training cascades joined; all there is to say about an unknown prefix
    graph_indptr: Tensor
    graph_indices: Tensor

    def __init__(
        self, *, users: PositiveInt, score_eos: bool, has_graph: bool, **shared: Any
    ) -> None:
        super().__init__(**shared)
        if self.graph_use == "required" and not has_graph:
            raise InputError(
                f"{type(self).__name__} needs a social graph, and this data has none. "
                "Give one with data.edges=FILE, or choose another model"
            )
        self.users, self.score_eos, self.has_graph = users, score_eos, has_graph
        self.candidates = users + score_eos  # the end token, if scored, is the last candidate
        self.metric = Ranking()
        self._pass = Pass(users, score_eos)

    @property
    def block_rows(self) -> int:
        return rows_at_once(self.candidates, self.device)

    @property
    def choosing_epoch(self) -> bool:
        """In the validation between epochs, which may be rough: its scores are not recorded."""
        trainer = attached_trainer(self)
        return trainer is not None and trainer.state.fn == TrainerFn.FITTING and trainer.validating

    @abstractmethod
    def scores(self, batch: Batch) -> Iterator[Tensor | Shortlist]:
        """[rows, candidates] for the batch's queries in turn, about `block_rows` at a time.

        The batch holds no answers. The caller writes into each block, and is done with it before it
        asks for the next. A block may be a `Shortlist`, which costs nothing for everyone else.
        """

    def unlisted_scores(self) -> np.ndarray:
        """[users] the order of those whom a `Shortlist` leaves out, below any score in it."""
        joins = self.kept_array("joins") + 1
        return np.log(joins / joins.sum()) - 50

    def explain_suggestions(self, batch: Batch, users: np.ndarray) -> list[list[str]]:
        """For `predict(explain=True)`: why each of these [queries, top] users; -1 is nobody."""
        raise InputError(
            f"{type(self).__name__} cannot explain its predictions. cascade_ranker and recent can"
        )

    def learn(self, train: Cascades, data: CascadeData) -> None:
        """Fit to the training cascades whatever needs no gradient, and `keep` it."""

    def fit_once(self, data: CascadeData) -> None:
        train = data.parts["train"]
        if not self.reads_history:
            data.forget_newcomers()
        if data.live:
            self.keep_json("trained_until_json", data.histories["train"].past.times[-1])
        self.keep_json("user_names_json", data.user_names[: self.users])
        self.keep_json("reading_json", vars(Reading.of(data)))
        self.keep("joins", np.bincount(train.users, minlength=self.users))
        if self.graph_use != "none":
            graph = data.graph or Graph.from_edges(np.empty((0, 2)), self.users)
            self.keep("graph_indptr", graph.indptr)
            self.keep("graph_indices", graph.indices)
        self.learn(train, data)

    def remember_examples(self, data: CascadeData) -> None:  # type: ignore[override]
        """And the events that `predict` will read. They come last, so nothing fits to them."""
        super().remember_examples(data)
        if data.live:  # Any other split tests whole cascades, and asks by their keys.
            for name, part in (("trained_on", "train"), ("validated_on", "val")):
                keys = data.cascade_keys(part).view(np.int64)  # type: ignore[arg-type]
                self.keep(name, np.append(self.kept_array(name), keys))
        if self.reads_history and not self.fitted:
            events = data.cascades if data.live else data.parts["train"]
            keep_archive(self, events, data.user_names[self.users :])

    def examples_seen(self, data: CascadeData, part: Part) -> int:  # type: ignore[override]
        if self.trained_live or not (isinstance(data, CascadeData) and data.live):
            return super().examples_seen(data, part)
        # It knows whole cascades, so each query goes by its cascade's key.
        asked = data.whole_part(part)
        return self.keys_seen(data.cascade_keys(part)[asked.cascades.owner[asked.queries]], part)

    @property
    def trained_live(self) -> bool:
        """Whether it was trained under `data.split=live`."""
        return hasattr(self, "trained_until_json")

    @cached_property
    def event_archive(self) -> Archive:
        return kept_archive(self, self.user_names[: self.users].tolist(), self.trained_live)

    @cached_property
    def training_history(self) -> History:
        """The events that it was trained on, after `learn`."""
        history = self.event_archive.history
        if not self.trained_live:
            return history
        until = np.nextafter(self.kept_json("trained_until_json"), np.inf)
        return history.cut(until, self.users)

    @cached_property
    def unlisted_order(self) -> Unlisted:
        return Unlisted(np.asarray(self.unlisted_scores(), np.float32))

    @cached_property
    def user_names(self) -> np.ndarray:
        return np.array(self.kept_json("user_names_json") + [END_TOKEN] * self.score_eos, object)

    @cached_property
    def user_numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.user_names[: self.users])}

    @cached_property
    def reading(self) -> Reading:
        return Reading(**self.kept_json("reading_json"))

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.kept_array("graph_indptr"), self.kept_array("graph_indices"))

    def check_state(self) -> None:
        self.check_shape("joins", self.users)
        names = self.kept_json("user_names_json")
        if not isinstance(names, list) or len(names) != self.users:
            raise ValueError(f"user_names_json should name {self.users} users")
        if self.graph_use != "none":
            self.graph.check(self.users)
        if self.trained_live and not isinstance(self.kept_json("trained_until_json"), float):
            raise ValueError("trained_until_json should be a time")
        if self.reads_history:
            self.event_archive.check()

    def check_shape(self, name: str, *shape: int) -> None:
        check_shapes(self, {name: shape})

    def check_seconds(self, name: str) -> None:
        """Times are divided by it, and the quotient may be an index."""
        seconds = self.kept_json(name)
        if not isinstance(seconds, int | float) or not 0 < seconds < np.inf:
            raise ValueError(f"{name} should be a number above 0")

    def meet(self, data: CascadeData) -> None:
        if not isinstance(data, CascadeData):
            raise InputError(f"{type(self).__name__} scores cascades, and {data.name} holds none")
        data.setup()
        if self.trained_live:
            check_clock(data, self.kept_json("trained_until_json"), self.reads_history)
        graph = None if self.graph_use == "none" else self.graph
        fit_to_model(data, self.user_names[: self.users].tolist(), self.score_eos, graph)

    def prove(self, data: CascadeData) -> None:
        if self.reads_history and self.trained_live:
            proof = HistoryProof(
                self, self.candidate_scores, data.cascades, data.user_names, self.users
            )
            proof.run(data.whole_part("test"))
        if not len(test := data.parts["test"].among(self.users)):
            return  # it has only newcomers

        def blocks(batch: Batch) -> Iterator[tuple[slice, Tensor]]:
            nowhere = np.full(len(batch.cascades), -1)
            batch = replace(batch, history=data.histories["test"], in_history=nowhere)
            return self.candidate_scores(batch)

        Proof(self, blocks, test, self.user_names, self.score_eos, self._pass.seconds).run()

    def with_history(self, batch: Batch) -> Batch:
        """With the history that this model may read: the data's under live, or else its own."""
        if not self.reads_history:
            return replace(batch, history=None, in_history=None)
        if self.trained_live:
            return batch
        nowhere = np.full(len(batch.cascades), -1)
        return replace(batch, history=self.training_history, in_history=nowhere)

    def checked_scores(self, batch: Batch) -> Iterator[tuple[slice, Tensor | Shortlist]]:
        """Each block of `scores` and its queries. In a full one, only candidates are above -inf."""
        batch = self.with_history(batch)
        start, queries, width = 0, len(batch.queries), self.block_width(batch)
        wanted = f"{type(self).__name__}.scores should yield [queries, candidates] in blocks"
        for given in self.scores(batch.unanswered()):
            if isinstance(given, Shortlist):
                listed = given.checked(width, self.score_eos, queries - start, type(self).__name__)
                yield slice(start, start := start + len(listed.users)), listed
                continue
            block = self.tensor(given)
            block = block if block.is_floating_point() else block.double()  # such as counts
            if block.shape[1:] != (width,) or start + len(block) > queries:
                raise InputError(
                    f"{wanted}, here [{queries}, {width}] in all, "
                    f"but after {start} rows it gave {list(block.shape)}"
                )
            rows = slice(start, start := start + len(block))
            yield rows, batch.rule_out(block, rows, self.users)
        if start < queries:
            raise InputError(f"{wanted}, but it gave {start} rows for {queries} queries")

    def candidate_scores(self, batch: Batch) -> Iterator[tuple[slice, Tensor]]:
        """The same, with every short list filled in."""
        batch = self.with_history(batch)
        for rows, block in self.checked_scores(batch):
            if isinstance(block, Shortlist):
                block = self.tensor(self.unlisted_order.filled_in(block, self.block_width(batch)))
                block = batch.rule_out(block, rows, self.users)
            yield rows, block

    def block_width(self, batch: Batch) -> int:
        """Of a block of scores: the candidates, and any newcomers whom the history holds."""
        return self.candidates + len(batch.arrivals(self.users))

    def counted_ranks(self, batch: Batch) -> Ranks | None:
        """The ranks that `scores` would give, where a class has a quicker way to them."""
        return None

    def has_scores_of(self, model_class: Any) -> bool:
        """Whether `scores` is still that class's own, which its `counted_ranks` assumes."""
        same = getattr(self.scores, "__func__", None) is model_class.scores
        return same and self.reads_history == model_class.reads_history

    def judge(self, batch: Batch) -> None:
        self._pass.judge(self.with_history(batch), self, self.metric)

    def on_validation_epoch_start(self) -> None:
        super().on_validation_epoch_start()
        self._pass = Pass(self.users, self.score_eos)

    def on_test_epoch_start(self) -> None:
        super().on_test_epoch_start()
        self._pass = Pass(self.users, self.score_eos)

    def examples(self) -> "pd.DataFrame":
        return self._pass.examples(self.metric)

    def curves(self) -> dict[str, dict[str, Any]]:
        ks = [1, 2, 3, 5, *range(10, max(CUTOFFS) + 1, 10)]
        hits = [self.metric.hits(k) for k in ks]
        return {"hits_at_k": curve("Hits@k", "k", "Hits@k", ks, hits, log_x=True)}

    def predict(  # type: ignore[override]
        self,
        source: Any = None,
        *,
        top: int = 10,
        explain: bool = False,
        columns: dict[str, str] | None = None,
        dates: DateOrder | None = None,
        timezone: str | None = None,
        encoding: str | None = None,
    ) -> "pd.DataFrame":
        """`cascade, rank, user, score`: the likeliest next users of each cascade in `source`."""
        given = {"columns": columns, "dates": dates, "timezone": timezone, "encoding": encoding}
        return next_users(self, source, top, explain, given)
