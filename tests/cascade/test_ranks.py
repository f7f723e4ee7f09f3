"""Ranks that are counted by a quicker way are those of the whole scores."""

import itertools

import numpy as np
import pytest
import torch

import socialml
from socialml.cascade.batch import Batch
from socialml.cascade.layers import ranks, sorted_runs
from socialml.cascade.layers.softmax import tile_product
from socialml.cascade.metrics import UNRANKED, ranks_of
from socialml.cascade.models import counting
from tests.cascade.handmade import cascades_of, judged
from tests.cascade.logs import fitted, repost_log


def rounding_by_shape(states):
    return lambda weight, bias: tile_product(states)(weight, bias) + (len(weight) not in (16, 10))


@pytest.mark.parametrize("product", [tile_product, rounding_by_shape])
@pytest.mark.parametrize("lengths", [[2], [60, 2, 45, 9]])
def test_counts_are_those_of_a_loop_with_ties_and_nans(lengths, product, monkeypatch):
    for name, value in {"_TILE": 16, "_ROWS": 50, "tile_product": product}.items():
        monkeypatch.setattr(ranks, name, value)
    rng = np.random.default_rng(0)
    batch = Batch.of_every_position(cascades_of(*(rng.permutation(90)[:n] for n in lengths)), None)
    shapes = (len(batch.queries), 3), (90, 3), (90,)
    states, weight, bias = (torch.tensor(rng.integers(-2, 3, shape)).float() for shape in shapes)
    bias[::17] = torch.nan
    expected = []
    for row, query, answer in zip(
        states @ weight.T + bias, batch.queries, batch.next_users, strict=True
    ):
        prefix = batch.cascades.users[query - batch.cascades.position[query] : query + 1]
        rivals, own = np.delete(row.numpy(), prefix), row[answer].item()
        higher = np.sum((rivals > own) | np.isnan(rivals))
        expected.append([UNRANKED, 1] if np.isnan(own) else [higher, np.sum(rivals == own)])
    counted = ranks_of(*ranks.count_rivals(states, weight, bias, batch), 90)
    assert torch.stack(counted, 1).tolist() == expected


@pytest.mark.parametrize("setting", ["data.score_eos=true", "data.split=live"])
def test_a_network_gets_the_same_ranks_either_way_and_its_own_scores_count(setting):
    model, data = socialml.build("efat", "demo_cascades", ["data.split=time", setting])
    model.ensure_fitted(data)
    counted, scores = judged(model, data), model.scores
    model.scores = lambda batch: scores(batch)
    assert judged(model, data).equals(counted)
    model.scores = lambda batch: (-block for block in scores(batch))
    assert not judged(model, data).equals(counted)


@pytest.mark.parametrize("count", [1, 31, 32, 1024, 2500])
def test_sorted_runs_count_as_a_pass_over_the_values_does(count):
    rng = np.random.default_rng(count)
    values = rng.integers(50, size=count) + 1e-7 * rng.integers(30, size=count)  # float32 ties some
    firsts, shifts = np.append(rng.integers(count, size=99), count), rng.random(100)
    bars = (rng.choice(values, 100) - shifts).astype(np.float32)
    scores = (values - shifts[:, None]).astype(np.float32)
    asked = np.arange(count) < firsts[:, None]
    expected = [
        (asked & compare(scores, bars[:, None])).sum(1) for compare in (np.greater, np.equal)
    ]
    assert np.array_equal(sorted_runs.SortedRuns(values).count(firsts, shifts, bars), expected)


@pytest.mark.parametrize(
    ("name", "split"),
    [
        *itertools.product(["popularity", "bigram"], ["live", "random data.score_eos=true"]),
        *itertools.product(["recent model.memory=30", "recent model.memory=1e9"], ["live", "time"]),
    ],
)
def test_a_floor_gets_the_same_ranks_among_many_users(name, split, monkeypatch):
    name, *settings = f"{name} data.split={split}".split()
    model, data = fitted(name, repost_log(cascades=200), *settings)
    scored, found, counted = judged(model, data), [], model.counted_ranks
    monkeypatch.setattr(f"{type(model).__module__}.MANY_USERS", 0)
    model.counted_ranks = lambda batch: found.append(counted(batch)) or found[-1]
    assert judged(model, data, batches=data.size("test")).equals(scored)
    assert (any if name == "recent" else all)(found)  # Its answers need an earlier event.


def test_a_bigram_with_followers_of_its_own_is_ranked_by_its_scores(monkeypatch):
    class Shares(counting.Bigram):
        followers = property(lambda self: counting.Bigram.followers.func(self) / 100)

    model, data = fitted("bigram", repost_log(cascades=200), "data.split=random")
    model.__class__ = Shares
    scored = judged(model, data)
    monkeypatch.setattr(counting, "MANY_USERS", 0)
    assert judged(model, data).equals(scored)
