"""Draws the rows in bold. Usage: chart.py <docs/performance.md >docs/performance.svg"""

import re
import sys
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

LABEL_WIDTH = 260
BAR_WIDTH = 300
WIDTH = LABEL_WIDTH + BAR_WIDTH + 130
LINE = 22


class Row(NamedTuple):
    table: str
    job: str
    peer: str
    times: float


def headlines(markdown: str) -> Iterator[Row]:
    for table in re.findall(r"(?m)(?:^\|.*\n)+", markdown):
        head, _, *rows = ([cell.strip() for cell in row.split("|")] for row in table.splitlines())
        for row in rows:
            if row[1].startswith("**"):
                peer, times = row[head.index("Beside")], row[head.index("Times as fast")]
                yield Row(head[1], row[1].strip("*"), peer, float(times))


def text(x: float, y: int, words: str, weight: str = "normal") -> str:
    return f'<text x="{x:.0f}" y="{y}" font-weight="{weight}">{escape(words)}</text>'


def bar(y: int, width: float, color: str) -> str:
    return f'<rect x="{LABEL_WIDTH}" y="{y - 12}" width="{width:.1f}" height="15" fill="{color}"/>'


def chart(rows: list[Row]) -> str:
    unit = BAR_WIDTH / max(row.times for row in rows)
    y = LINE
    parts = [text(LABEL_WIDTH, y, "Times as fast as the peer, whose own speed is in grey", "bold")]
    for table in dict.fromkeys(row.table for row in rows):
        y += LINE + 6
        parts.append(text(10, y, table, "bold"))
        for row in (row for row in rows if row.table == table):
            y += LINE
            parts += [text(20, y, row.job), bar(y, row.times * unit, "#0969da")]
            end = LABEL_WIDTH + max(row.times, 1) * unit
            parts += [bar(y, unit, "#afb8c1"), text(end + 5, y, f"{row.times:.1f}× {row.peer}")]
    size = f'width="{WIDTH}" height="{y + LINE}"'
    start = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([start, f'<rect {size} fill="white"/>', *parts, "</svg>"])


if __name__ == "__main__":
    print(chart(list(headlines(sys.stdin.read()))))
