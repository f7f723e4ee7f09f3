import numpy as np
import pytest
import torch

from socialml.graph import attention
from socialml.graph.attention import GraphAttention, Neighbourhood
from socialml.graph.sparse import Graph

NODES = np.array([3, 0, 29, 3, 7, 12])  # with a repeat, and node 29, which has no neighbour


def outputs_and_gradients(engine, self_loops, compute=None, links=90):
    torch.manual_seed(0)
    graph = Graph.from_edges(np.random.default_rng(0).integers(29, size=(links, 2)), 30)
    layer = GraphAttention(6, 5, heads=3, engine=engine)
    x = (3 * torch.randn(30, 6)).requires_grad_()
    around = Neighbourhood.of(graph, NODES, self_loops)
    out = compute(layer, x, graph) if compute else layer(x[around.sources], around)
    return out, *torch.autograd.grad((out * torch.randn(out.shape)).sum(), [x, *layer.parameters()])


def by_the_paper(layer, x, graph):
    """Dense, over the whole graph, transforming before summing."""
    linked = torch.tensor(graph.to_scipy().toarray() > 0) | torch.eye(graph.nodes, dtype=torch.bool)
    heads = []
    for weight, to_self, to_neighbour in zip(
        layer.weight, layer.to_self, layer.to_neighbour, strict=True
    ):
        h = x @ weight.T
        e = torch.nn.functional.leaky_relu((h @ to_self)[:, None] + h @ to_neighbour, 0.2)
        heads.append(e.masked_fill(~linked, -torch.inf).softmax(1) @ h)
    return torch.stack(heads).mean(0)[NODES]


def assert_same(first, second):
    torch.testing.assert_close(first, second, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("links", [90, 0])
def test_matches_the_dense_equations(links):
    assert_same(*(outputs_and_gradients("torch", True, way, links) for way in (None, by_the_paper)))


@pytest.mark.parametrize("self_loops", [True, False])
def test_dgl_gives_the_same_outputs_and_gradients(self_loops):
    pytest.importorskip("dgl", reason="DGL has no wheel for this Python or platform")
    assert_same(
        outputs_and_gradients("torch", self_loops), outputs_and_gradients("dgl", self_loops)
    )


@pytest.mark.parametrize("self_loops", [True, False])
def test_the_path_for_other_devices_matches_the_compiled_one(self_loops, monkeypatch):
    compiled = outputs_and_gradients("torch", self_loops)
    monkeypatch.setattr(attention._CompiledSum, "apply", attention.weighted_sum)
    assert_same(compiled, outputs_and_gradients("torch", self_loops))


def test_a_graph_drops_direction_repeats_and_self_loops():
    graph = Graph.from_edges([[2, 0], [0, 2], [1, 1], [0, 1], [0, 1]], 4)
    assert graph.edges().tolist() == [[0, 1], [0, 2]]
    assert graph.degrees.tolist() == [2, 1, 1, 0]


def test_a_hub_gives_each_of_its_edges_the_same_chance_and_others_keep_all():
    torch.manual_seed(0)
    star = Graph.from_edges([[0, leaf] for leaf in range(1, 10)], 11)
    drawn = np.zeros(11)
    for _ in range(1000):
        around = Neighbourhood.of(star, np.array([0, 3, 10]), at_most=4)
        hub, leaf, alone = np.split(around.sources[around.neighbours], around.starts[1:-1])
        assert (len(hub), leaf.tolist(), alone.tolist()) == (4, [0, 3], [10])
        np.add.at(drawn, hub, 1 / 1000)
    assert drawn == pytest.approx([0.4] * 10 + [0], abs=0.06)
