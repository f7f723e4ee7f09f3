"""Rows as Markdown, which reads well on a terminal too, and the tables of docs/speed.md."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.measure import Row, Target
from benchmarks.records import Record

PAGE = Path(__file__).parents[1] / "docs" / "speed.md"
# The page holds `<!-- SECTION... -->`, one table of those sections, and `<!-- end -->`.
TABLE = re.compile(r"(<!-- (?!end )([\w. ]+) -->\n).*?(<!-- end -->)", re.DOTALL)
# Of these sections the page shows only the misses, and the rows whose name and `versus` match.
HEADLINES = {
    "stages.startup": r"^`(import|run model|predict|report)|sweep",
    "stages.proof": r"costliest",
    "stages.interfaces": r"^`(cascade_ranker|cascade_size|link_booster|rumor_stack)`",
    "cascade.peers": r"as fast as",
    "link.peers": r"^cn|igraph|fastnode2vec|LightGBM",
    "rumor.peers": r"^\w+: .* as fast as",
    "cascade.scale": r"200,000 users: (an epoch|final|a whole run|one prediction)",
    "link.scale": r"^5 million links: (cn|link_booster,)",
    "rumor.scale": r"50,000 claims: epoch",
}


def cells(row: Row) -> dict[str, str]:
    target = row.target
    limits = [
        target.seconds and f"≤ {duration(target.seconds)}",
        target.gigabytes and f"≤ {target.gigabytes:g} GB",
        target.min_ratio and f"≥ {target.min_ratio:g}×",
        target.max_ratio and f"≤ {target.max_ratio:g}×",
    ]
    wanted = ", ".join(limit for limit in limits if limit)
    ratio = "" if row.ratio is None else f"{row.ratio:.{2 if row.ratio < 1 else 1}f}× "
    return {
        "": row.name,
        "Time": duration(row.seconds),
        "Memory": "" if row.gigabytes is None else f"{row.gigabytes:.2g} GB",
        "Ratio": ratio + row.versus,
        "Target": wanted if row.meets_target() else f"**missed:** {wanted}",
    }


def duration(seconds: float) -> str:
    value, unit = (seconds * 1000, "ms") if abs(seconds) < 1 else (seconds, "s")
    return f"{float(f'{value:.3g}'):g} {unit}"


def markdown(rows: Sequence[Row]) -> str:
    lines = _by_stage(rows) if rows[0].stage else [cells(row) for row in rows]
    fullest = max(lines, key=len)
    names = dict.fromkeys(name for line in (fullest, *lines) for name in line)
    columns = [name for name in names if any(line.get(name) for line in lines)]
    return table(columns, [[line.get(name, "") for name in columns] for line in lines])


def table(head: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    text = [f"| {' | '.join(line)} |\n" for line in (head, *lines)]
    return "".join([text[0], "|---" * len(head) + "|\n", *text[1:]])


def _by_stage(rows: Sequence[Row]) -> list[dict[str, str]]:
    """A line holds each stage's time with any target, and the highest of their peaks."""
    lines = []
    for name in dict.fromkeys(row.name for row in rows):
        stages, line = [row for row in rows if row.name == name], {"": name}
        for row in stages:
            ratio = f"{row.ratio:.1f}×" if row.ratio else ""
            asides = "; ".join(filter(None, [ratio, cells(row)["Target"]]))
            line[row.stage] = duration(row.seconds) + (f" ({asides})" if asides else "")
        highest = max(stages, key=lambda row: row.gigabytes or 0)
        lines.append(line | {"Memory": cells(highest)["Memory"]})
    return lines


def headlines(record: Record) -> list[Row]:
    """The rows that the page shows. Only a miss keeps its target."""
    wanted = HEADLINES.get(record.section, "")
    return [
        replace(row, target=Target()) if row.meets_target() else row
        for row in record.rows
        if re.search(wanted, f"{row.name} {row.versus}") or not row.meets_target()
    ]


def filled(page: str) -> str:
    """The page, with each of its tables written anew from benchmarks/results/."""
    return TABLE.sub(lambda found: found[1] + _table(found[2].split()) + found[3], page)


def _table(sections: list[str]) -> str:
    records = [record for section in sections if (record := Record.read(section))]
    if not records:
        return "Not yet run.\n"
    rows = [row for record in records for row in headlines(record)]
    if len({record.hardware for record in records}) == 1:
        return f"{markdown(rows)}\n{records[0].hardware}.\n"
    hardware = " ".join(f"`{record.section}`: {record.hardware}." for record in records)
    return f"{markdown(rows)}\n{hardware}\n"
