"""What the three papers claim, on the data and under the splits that they use."""

from collections.abc import Iterable

from benchmarks.findings.committed import Place
from benchmarks.findings.verdicts import Claim

RANDOM = {"split": "random"}
NO_GRAPH = "Run only without its graph"


def _twitter(experiment: str) -> Place:
    return Place("TWITTER", experiment, "twitter", {"subset": "all"})


def _rumors(experiment: str) -> list[Place]:
    return [_twitter(experiment), Place("PHEME", experiment, "pheme", RANDOM)]


def _cascades(title: str, experiment: str = "efat_comparison") -> list[Place]:
    data = "twitter_cascades" if title == "Twitter" else title.lower()
    return [Place(title, experiment, data, RANDOM)]


def _graphs(experiment: str) -> list[Place]:
    titles = {"usair": "USAir", "pb": "PB", "king_james": "King James", "metabolic": "Metabolic"}
    return [Place(title, experiment, data) for data, title in titles.items()]


def _best_of(model: str, setting: str, best: int, tried: Iterable[int]) -> tuple[str, list[str]]:
    """A sweep's claimed row, and the paper's other values, all of which it must beat."""
    rows = {value: f"{model} ({setting}={value})" for value in tried}
    return rows.pop(best), list(rows.values())


_NETWORKS = ["gru", "cnn", "eann", "call_at_rumors"]
_ABLATED, _CLUSTERS = _rumors("mkemn_ablations"), _rumors("mkemn_memory_clusters")
MKEMN = [
    Claim(
        "It beats its baselines",
        _rumors("mkemn_comparison"),
        "macro_f1",
        "mkemn",
        ["dtc", "svm_ts", *_NETWORKS],
    ),
    Claim(
        "It leads with a tenth of the posts",
        _rumors("mkemn_early_detection"),
        "macro_f1",
        "mkemn",
        _NETWORKS,
        early=True,
    ),
    Claim("Memory helps", _ABLATED, "macro_f1", "mkemn", ["mkn"]),
    Claim("Knowledge helps", _ABLATED, "macro_f1", "mkn", ["non_knowledge"]),
    Claim(
        "Images help",
        [Place("MediaEval", "mkemn_ablations", "mediaeval")],
        "macro_f1",
        "mkn",
        ["non_visual"],
    ),
    Claim(
        "Three clusters are best",
        _CLUSTERS[:1],
        "macro_f1",
        *_best_of("mkemn", "memory_clusters", 3, range(1, 7)),
    ),
    Claim(
        "Two clusters are best",
        _CLUSTERS[1:],
        "macro_f1",
        *_best_of("mkemn", "memory_clusters", 2, range(1, 7)),
    ),
]

_WITHOUT_GRAPH = ["deepdiffuse", "hidan"]
EFAT = [
    Claim("1.11× FOREST's Hits@10", _cascades("Douban"), "hits@10", "efat", ["forest"], 1.112),
    Claim("1.05×", _cascades("Memetracker"), "hits@10", "efat", ["forest"], 1.046),
    Claim("1.10×", _cascades("Twitter"), "hits@10", "efat", ["forest"], 1.1, lacking=NO_GRAPH),
    Claim(
        "It beats its other baselines",
        _cascades("Douban"),
        "hits@50",
        "efat",
        ["topolstm", "snidsa", *_WITHOUT_GRAPH],
    ),
    Claim("", _cascades("Memetracker"), "hits@50", "efat", _WITHOUT_GRAPH),
    Claim("", _cascades("Twitter"), "hits@50", "efat", lacking=NO_GRAPH),
    Claim(
        "External factors help",
        _cascades("Douban", "efat_ablation"),
        "hits@50",
        "efat",
        ["efat_gat"],
    ),
    Claim("", _cascades("Twitter", "efat_ablation"), "hits@50", "efat", lacking=NO_GRAPH),
    Claim(
        "Ten heads are best",
        _cascades("Douban", "efat_heads"),
        "hits@50",
        *_best_of("efat", "heads", 10, range(2, 15, 2)),
    ),
    Claim("", _cascades("Twitter", "efat_heads"), "hits@50", "efat", lacking=NO_GRAPH),
]

_COMPARED = _graphs("densenet_lp_comparison")
DENSENET_LP = [
    Claim(
        "It beats the heuristics",
        _COMPARED,
        "auc",
        "densenet_lp",
        ["cn", "jaccard", "aa", "pa", "ra"],
    ),
    Claim(
        "It beats the embeddings", _COMPARED, "auc", "densenet_lp", ["deepwalk", "line", "node2vec"]
    ),
    Claim(
        "k = 64 is best",
        _graphs("densenet_lp_matrix_size"),
        "auc",
        *_best_of("densenet_lp", "matrix_size", 64, [32, 64, 128]),
    ),
]
