"""link_booster, socialml's own model: boosted trees on features of a pair.

The trees learn what a missing link looks like in this very graph. A twentieth of the training
links is hidden at a time, and those links and some non-links are described on the graph that is
left. Hiding one link at a time would leak: a node's degree would be one lower in its links than in
its non-links, and trees would learn that by heart. A timed graph hides its later links instead.

The features come in families, one for each thing that a graph may have: structure, regions,
direction, weights, sides, attributes and times.

Trees: Ke et al., "LightGBM: A Highly Efficient Gradient Boosting Decision Tree", NeurIPS 2017.
"""

from collections.abc import Iterator
from contextlib import nullcontext
from functools import cached_property
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, PositiveInt

from socialml.core.blas import one_blas_thread
from socialml.core.errors import InputError
from socialml.graph.sparse import Graph
from socialml.graph.spreading import FULL_WORK
from socialml.link.data import LinkData
from socialml.link.models.link_booster import examples
from socialml.link.models.link_booster.attributes import Content
from socialml.link.models.link_booster.boosting import Taught, boost
from socialml.link.models.link_booster.description import Description, Recipe
from socialml.link.models.link_booster.features import FEATURES
from socialml.link.models.link_booster.reasons import reasons
from socialml.link.models.link_booster.rounds import Rounds
from socialml.link.models.link_booster.trees import Trees
from socialml.link.search import Suggestions, exhaustive, most_candidates
from socialml.link.task import LinkModel

# A small graph is cut up again, up to this many times, until it has given enough examples.
ROUNDS, ENOUGH_LINKS = 8, 16_000
FEW_NODES = 2_000  # in such a graph the lessons are many, and their matrices small
LEAST_WORK = 2**12
LARGE_GRAPH = 20_000  # links; past this, walks that pass through hubs cost much and tell little
EXPLAINED_AT_ONCE = 2**14


def walk_work_for(graph: Graph) -> int:
    """Enough for a typical node's second step, but not to pass through hubs if that is costly."""
    if graph.left:  # where walks would go far, the family for two sides does better
        return LEAST_WORK
    enough = min(max(4 * (2 * graph.links // graph.nodes) ** 2, LEAST_WORK), FULL_WORK)
    mean_second_step = (graph.degrees.astype(float) ** 2).mean()
    return FULL_WORK if graph.links <= LARGE_GRAPH and mean_second_step <= enough else enough


class LinkBooster(LinkModel):
    revision = 3
    uses = ("direction", "time", "weights", "attributes")
    uses_gradients = False
    gives_logits = True
    reads_structure_alone = True

    def __init__(
        self,
        *,
        parts: Annotated[int, Field(ge=2, le=1000)],
        negatives: PositiveInt,
        max_links: PositiveInt,
        trees: PositiveInt,
        leaves: Annotated[int, Field(ge=2, le=4096)],
        feature_fraction: Annotated[float, Field(gt=0, le=1)],
        penalty: NonNegativeFloat,
        walk_work: Annotated[int, Field(ge=16, le=2**24)] | None,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.parts, self.negatives, self.max_links, self.trees = parts, negatives, max_links, trees
        self.tree_settings = {
            "objective": "binary",
            "learning_rate": self.hparams["learning_rate"],
            "num_leaves": leaves,
            "feature_fraction": feature_fraction,
            "lambda_l2": penalty,
            "max_delta_step": 4,  # from the examples' offsets, a full Newton step overshoots
            "extra_trees": True,
            "max_bin": 63,
            "bin_construct_sample_cnt": 10_000,
            "deterministic": True,
            "force_col_wise": True,
            "verbose": -1,
        }
        self._repeats = False
        self._content: Content | None = None

    @cached_property
    def recipe(self) -> Recipe:
        """A model that reads the structure family alone keeps none."""
        return Recipe(**self.kept_json("recipe_json")) if hasattr(self, "recipe_json") else Recipe()

    def features(self, graph: Graph) -> Description:
        content = None
        if self.recipe.attributes and graph.attributes is not None:
            if self._content is None or self._content.attributes is not graph.attributes:
                self._content = Content(graph.attributes, self.recipe.own_columns)
            content = self._content
        return Description(graph, self.recipe, self.hparams["walk_work"], content)

    def lessons(self, graph: Graph) -> Iterator[Taught]:
        links, rng = graph.links, np.random.default_rng(self.random_seed)
        if self.recipe.repeats:
            described = self.features(graph)
            lesson = examples.among_rivals(described, self.max_links, self.negatives, rng)
            yield Taught(
                described.matrix(lesson.pairs, lesson.times), lesson.labels, lesson.offsets
            )
            return
        count = min(max(links, min(ROUNDS * links, ENOUGH_LINKS)), self.max_links)
        for hidden in examples.hidden_links(graph, count, self.parts, rng):
            described = self.features(hidden.rest)
            lesson = examples.among_non_links(hidden, described, self.negatives, count, rng)
            yield Taught(described.matrix(lesson.pairs), lesson.labels, lesson.offsets)
            del described  # or two graphs' indexes would be in memory at once

    def fit_once(self, data: LinkData) -> None:
        self._repeats = data.repeats
        super().fit_once(data)

    def learn(self, graph: Graph) -> None:
        if self.hparams["walk_work"] is None:
            self.hparams["walk_work"] = walk_work_for(graph)
        self.recipe = Recipe.of(graph, self._repeats)
        with one_blas_thread() if graph.nodes < FEW_NODES else nullcontext():
            taught = Taught(*map(np.concatenate, zip(*self.lessons(graph), strict=True)))
        if self.recipe != Recipe():
            self.keep_json("recipe_json", self.recipe._asdict())
        self.keep_json(
            "trees_json", boost(taught, self.tree_settings, self.trees, self.random_seed)
        )

    @cached_property
    def fitted_trees(self) -> Trees:
        return Trees.read(self.kept_json("trees_json"))

    def scores(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        return self.fitted_trees.logits(self.derived(graph, self.features).matrix(pairs))

    def scores_at(self, graph: Graph, pairs: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self.fitted_trees.logits(self.derived(graph, self.features).matrix(pairs, times))

    def best_links(self, graph: Graph, nodes: np.ndarray, top: int) -> Suggestions:
        rounds, candidates = (
            Rounds(self.derived(graph, self.features), top),
            self._candidates(graph),
        )

        def scores(pairs: np.ndarray) -> np.ndarray:
            # Where links that join components are common, the trees' verdict is evidence too.
            found = self.scores(graph, pairs)
            return np.where(candidates.have_evidence(pairs) | (found > 0), found, -np.inf)

        if most_candidates(graph) <= rounds.longest:
            return exhaustive(graph, nodes, top, scores)
        candidates.shortlisted = rounds.longest
        return rounds.best_links(np.asarray(nodes, np.int64), scores)

    def explain(self, graph: Graph, pairs: np.ndarray) -> pd.DataFrame:
        described, texts = self.derived(graph, self.features), list[str]()
        for start in range(0, len(pairs), EXPLAINED_AT_ONCE):
            texts += reasons(self.fitted_trees, described, pairs[start : start + EXPLAINED_AT_ONCE])
        return pd.DataFrame({"reasons": texts})

    def meet(self, data: LinkData) -> None:
        super().meet(data)
        if not self.fitted:
            return
        ours, theirs = self.recipe, Recipe.of(data.graph, data.repeats)
        for differs, trained in (
            (ours.sides and not theirs.sides, "on a two-sided graph"),
            (ours.attributes != theirs.attributes, f"with {ours.attributes:,} node attributes"),
            (theirs.repeats and not ours.repeats, "to find new links, not repeated events"),
        ):
            if differs:
                raise InputError(
                    f"This model was trained {trained}, so it cannot be tested on {data.name} "
                    "with these settings. Train it with them"
                )

    def check_state(self) -> None:
        super().check_state()
        self.check_setting("walk_work", 16, 2**24)
        self.fitted_trees.check(self.fitted_trees.width if self.recipe != Recipe() else FEATURES)
        self.recipe.check()
