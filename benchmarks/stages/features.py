"""What `interfaces` times: a run on a kind of file, and what is then done with that run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.stages import own_files as files


@dataclass(frozen=True)
class Prediction:
    name: str
    options: dict[str, Any] = field(default_factory=dict)  # Python's; each true one is a flag
    reads_new_rows: bool = True


@dataclass(frozen=True)
class Feature:
    model: str
    write: Callable[[Path, int], list[str]]
    count: int  # at the larger size
    unit: str
    overrides: Sequence[str] = ()
    predictions: Sequence[Prediction] = ()
    evaluation: str = ""  # for `socialml.evaluate`: a sweep takes both values, a command the first


_ALL, _EXPLAINED = Prediction("`predict`"), Prediction("`--explain`", {"explain": True})
_EACH = Prediction("`--each`", {"each": True}, reads_new_rows=False)
_TIMED, _PROFILED = "timed, directed links", "links with attributes"

FEATURES = [
    Feature("popularity", files.zipped_gbk, 200_000, "events in zipped GBK"),
    Feature("popularity", files.json_lines, 200_000, "events in JSON Lines"),
    Feature("popularity", files.workbook, 50_000, "events in xlsx"),
    Feature("recent", files.events, 100_000, "live events", predictions=[_ALL]),
    Feature("cascade_ranker", files.events, 20_000, "live events", (), [_ALL, _EXPLAINED]),
    Feature("transformer", files.events, 50_000, "live events"),
    Feature("ms_hgat", files.events, 50_000, "live events"),
    Feature("cascade_size", files.events, 200_000, "events", predictions=[_ALL]),
    Feature("log_linear", files.events, 200_000, "events"),
    Feature("hawkes", files.events, 200_000, "events"),
    Feature("deephawkes", files.events, 200_000, "events"),
    Feature("link_booster", files.profiles, 20_000, _PROFILED, (), [_EACH, _EXPLAINED]),
    Feature("link_booster", files.messages, 50_000, _TIMED),
    Feature("link_booster", files.ratings, 20_000, "ratings"),
    Feature("ra", files.friends, 200_000, "links", (), [_EACH], "data.negatives=hard,random"),
    Feature("cosine", files.profiles, 50_000, _PROFILED),
    Feature("gcn", files.profiles, 20_000, _PROFILED),
    Feature("buddy", files.profiles, 20_000, _PROFILED),
    Feature("ncn", files.profiles, 20_000, _PROFILED),
    Feature("edgebank", files.messages, 200_000, _TIMED),
    Feature("recency", files.messages, 200_000, _TIMED),
    Feature("ease", files.ratings, 50_000, "ratings"),
    Feature(
        "rumor_stack",
        files.texts,
        5_000,
        "texts of three classes",
        ["model.text_encoder=null"],
        [_ALL, _EXPLAINED],
    ),
    Feature("tfidf", files.threads, 50_000, "posts", evaluation="data.observed=0.3,0.6"),
    Feature("bigcn", files.threads, 50_000, "posts"),
    Feature("encoder_probe", files.texts, 1_000, "texts of three classes"),
    Feature("finetuned", files.texts, 1_000, "texts of three classes"),
]
