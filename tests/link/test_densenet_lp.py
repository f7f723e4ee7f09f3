import networkx as nx
import numpy as np
import pytest
import torch
from torchvision.models import DenseNet

import socialml
from socialml.link.models.densenet_lp.model import DenseNetLP
from socialml.link.models.densenet_lp.network import MatrixDenseNet
from tests.link.graphs import QUICK

NETWORK = nx.gnm_random_graph(200, 4000, seed=0)  # 3,400 training links


def prepared(name, *overrides):
    model, data = socialml.build(name, NETWORK, [*QUICK[name], *overrides])
    model.ensure_fitted(data)
    return model, data


@pytest.mark.parametrize(("given", "used"), [("null", 54), ("7", 7)])
def test_the_batch_grows_with_the_graph_unless_it_is_given(given, used):
    assert prepared("densenet_lp", f"model.batch_size={given}")[0].hparams["batch_size"] == used


@pytest.mark.parametrize(("pooling", "pooled"), [("average", 0.75), ("max", 1)])
def test_the_first_pooling_counts_links_unless_it_is_a_maximum(pooling, pooled):
    model = prepared("densenet_lp", f"model.first_pooling={pooling}")[0]
    assert model.network.features.pool0(torch.tensor([[[[1.0, 0.0], [1.0, 1.0]]]])) == pooled


def test_vectors_are_shared_by_exactly_the_runs_that_would_fit_the_same(monkeypatch, tmp_path):
    monkeypatch.setenv("SOCIALML_CACHE", str(tmp_path))

    def images_and_entries(*arguments):
        model, data = prepared(*arguments)
        torch.manual_seed(0)
        images = model.training_images(data.collate("train", np.arange(20)))
        return images, len(list(tmp_path.rglob("*.npy")))

    fresh, entries = images_and_entries("densenet_lp")
    cached, after = images_and_entries("densenet_lp_cross")
    np.testing.assert_array_equal(cached[..., :2], fresh)
    assert entries == after == 3
    assert images_and_entries("densenet_lp", "model.q=1")[1] == 6
    assert images_and_entries("densenet_lp", "seed=1")[1] == 9

    class OwnVectors(DenseNetLP):
        def embed(self, graph):
            return np.ones((graph.nodes, 2), np.float32)

    model, data = prepared("densenet_lp")
    assert (OwnVectors(**model.hparams).stored_vectors(data.visible["train"]) == 1).all()
    assert len(list(tmp_path.rglob("*.npy"))) == 9


@pytest.mark.parametrize("pooling", ["average", "max"])
def test_the_network_computes_what_torchvisions_does(pooling):
    torch.manual_seed(0)
    network, images = MatrixDenseNet(2, 4, [2, 1, 3], pooling), torch.randint(2, (5, 32, 32, 2))
    network(images)  # so that the running statistics are not the identity
    expected = DenseNet.forward(network.eval(), images.permute(0, 3, 1, 2).float()).squeeze(1)
    torch.testing.assert_close(network(images), expected)
