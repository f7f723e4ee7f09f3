import numpy as np
import torch

from socialml.cascade.cascades import Cascades
from socialml.cascade.data import CascadeData
from socialml.cascade.readers.events import Records
from socialml.graph.sparse import Graph


def cascades_of(*sequences, times=None):
    """Cascades from lists of user numbers; by default one event a second."""
    users = np.concatenate(sequences)
    times = np.arange(len(users)) if times is None else np.concatenate(times)
    names = [str(n) for n in range(len(sequences))]
    return Cascades.from_lengths(names, [len(s) for s in sequences], users, times)


class HandmadeData(CascadeData):
    """Loaded at once. User n is called `user_names[n]`, by default `un`."""

    def __init__(self, cascades, user_names=None, edges=None, score_eos=False, split="time"):
        uncut = {"fold": 1, "max_users": None, "cut_at": None}
        super().__init__(name="handmade", split=split, score_eos=score_eos, **uncut)
        names = user_names or [f"u{n}" for n in range(cascades.users.max() + 1)]
        self.records = Records(cascades, list(names), [len(cascades)])
        self.given_graph = None if edges is None else Graph.from_edges(edges, len(names))
        self.setup()

    def read(self):
        return self.records, self.given_graph


def judged(model, data, part="test", batches=2):
    """The examples of one pass, without a Trainer."""
    model.eval().on_test_epoch_start()
    with torch.no_grad():
        for indices in np.array_split(np.arange(data.size(part)), min(batches, data.size(part))):
            model.judge(data.collate(part, indices))
    return model.examples()
