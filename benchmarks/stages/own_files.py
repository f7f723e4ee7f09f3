"""Synthetic files of several kinds that users bring. A writer returns the overrides that read it.

Those that a prediction follows leave `NEW` in the folder, with a tenth as many rows.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cascade import generate as cascades
from benchmarks.link import generate as links
from benchmarks.rumor import generate as claims

NEW = "new.csv"
_SEED = 7  # which no other section uses


def events(folder: Path, count: int) -> list[str]:
    scale = 1.1 * count / cascades.USERS / cascades.EVENTS_PER_USER
    overrides = cascades.write(folder, scale, _SEED)
    log = pd.read_csv(folder / "events.csv").sort_values("time")
    log.iloc[:count].to_csv(folder / "events.csv", index=False)
    log.iloc[count:].to_csv(folder / NEW, index=False)
    return overrides


def zipped_gbk(folder: Path, count: int) -> list[str]:
    path = folder / "events.zip"
    _with_dates(folder, count, "%Y年%m月%d日 %H:%M:%S").to_csv(path, index=False, encoding="gbk")
    return ["data=cascades", f"data.path={path}", "data.timezone=Asia/Shanghai"]


def workbook(folder: Path, count: int) -> list[str]:
    path = folder / "events.xlsx"
    _with_dates(folder, count, "%d %b %Y %H:%M:%S").to_excel(path, index=False)
    return ["data=cascades", f"data.path={path}"]


def json_lines(folder: Path, count: int) -> list[str]:
    path = folder / "events.jsonl"
    log = _with_dates(folder, count, "%a %b %d %H:%M:%S +0800 %Y")
    log.to_json(path, orient="records", lines=True)
    return ["data=cascades", f"data.path={path}"]


def _with_dates(folder: Path, count: int, spelling: str) -> pd.DataFrame:
    events(folder, count)
    log = pd.read_csv(folder / "events.csv")
    times = pd.to_datetime(log["time"], unit="s").dt.strftime(spelling)
    return log.assign(user="用户" + log["user"].astype(str), time=times)


def friends(folder: Path, count: int) -> list[str]:
    overrides = links.write(folder, count / links.NODES / links.LINKS_PER_NODE, _SEED)
    pairs = pd.read_csv(folder / "links.csv").head(count // 10)
    pairs.assign(target=np.roll(pairs["target"], 1)).query("source != target").to_csv(
        folder / NEW, index=False
    )
    return overrides


def profiles(folder: Path, count: int) -> list[str]:
    """A number, a category and a text for each node, all of which follow its community."""
    overrides, random = friends(folder, count), np.random.default_rng(_SEED)
    nodes = np.arange(count // links.LINKS_PER_NODE)
    home = nodes // links.COMMUNITY
    words = home[:, None] + random.zipf(1.5, (len(nodes), 8)) % 5000
    table = {
        "node": [f"u{node}" for node in nodes],
        "age": 20 + home % 40 + random.integers(9, size=len(nodes)),
        "town": [f"town {each}" for each in home % 30],
        "bio": [" ".join(f"w{word}" for word in row) for row in words],
    }
    pd.DataFrame(table).to_csv(folder / "nodes.csv", index=False)
    return [*overrides, f"data.nodes={folder / 'nodes.csv'}"]


def messages(folder: Path, count: int) -> list[str]:
    return links.write_events(folder, count, _SEED)


def ratings(folder: Path, count: int) -> list[str]:
    users, items = links.links(count / links.NODES / links.LINKS_PER_NODE, _SEED).T
    table = pd.DataFrame({"user": users, "item": items // 4, "rating": 1 + (users + items) % 5})
    table.drop_duplicates(["user", "item"]).to_csv(folder / "ratings.csv", index=False)
    return ["data=graph", f"data.path={folder / 'ratings.csv'}"]


def threads(folder: Path, count: int) -> list[str]:
    scale = count / claims.CLAIMS / claims.POSTS_PER_CLAIM
    return claims.write(folder, scale, _SEED)


def texts(folder: Path, count: int) -> list[str]:
    """A row a claim, in three classes."""
    threads(folder, count)
    table = pd.read_csv(folder / "posts.csv")
    table.loc[table.index % 10 == 0, "label"] = "unverified"
    table[["text", "label"]].to_csv(folder / "texts.csv", index=False)
    (table["text"].tail(count // 10) + " again").to_csv(folder / NEW, index=False)
    return ["data=threads", f"data.path={folder / 'texts.csv'}"]
