"""Draws the benchmark's 4K column. Usage: chart.py <docs/performance.md >docs/performance.svg"""

import re
import sys

GROUPS = {
    "GPU, pinned memory": ["pinned upload", "element, pinned", "NPP round trip, pinned"],
    "GPU, pageable memory": ["element, pageable", "textbook round trip"],
    "CPU, 1 thread": ["RGB, backend=cpu, 1 thread", "libyuv"],
    "CPU, several threads": [
        "backend=fastest, pageable",
        "backend=cpu, 16 threads",
        "OpenCV, 16 threads",
        "videoconvert, 16 threads",
    ],
}
PANELS = ["wall time", "CPU time"]
LABEL_WIDTH = 190
BAR_WIDTH = 240
PANEL_WIDTH = BAR_WIDTH + 60
LINE = 20


def times_at_4k(markdown: str) -> dict[str, tuple[float, float]]:
    rows = re.findall(
        r"^\| ([^|]+) \|[^|]*\|[^|]*\| ([\d.]+) \(([\d.]+)\) \|", markdown, re.MULTILINE
    )
    return {name: (float(wall), float(cpu)) for name, wall, cpu in rows}


def text(x: float, y: float, words: str, weight: str = "normal") -> str:
    return f'<text x="{x:.0f}" y="{y}" font-weight="{weight}">{words}</text>'


def bar(name: str, x: int, y: int, time: float, longest: float) -> str:
    width = BAR_WIDTH * time / longest
    color = "#0969da" if "element" in name or "backend" in name else "#afb8c1"
    shape = f'<rect x="{x}" y="{y - 12}" width="{width:.1f}" height="14" fill="{color}"/>'
    return shape + text(x + width + 4, y, f"{time:.0f}")


def chart(times: dict[str, tuple[float, float]]) -> str:
    names = [name for group in GROUPS.values() for name in group]
    y = LINE
    parts = [text(10, y, "µs a 3840x2160 frame", "bold")]
    for panel, title in enumerate(PANELS):
        parts.append(text(LABEL_WIDTH + panel * PANEL_WIDTH, y, title, "bold"))
    for title, group in GROUPS.items():
        y += LINE + 8
        parts.append(text(10, y, title, "bold"))
        for name in group:
            y += LINE
            parts.append(text(20, y, name))
            for panel, time in enumerate(times[name]):
                longest = max(times[other][panel] for other in names)
                parts.append(bar(name, LABEL_WIDTH + panel * PANEL_WIDTH, y, time, longest))
    size = f'width="{LABEL_WIDTH + 2 * PANEL_WIDTH}" height="{y + LINE}"'
    start = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    )
    return "\n".join([start, f'<rect {size} fill="white"/>', *parts, "</svg>"])


if __name__ == "__main__":
    print(chart(times_at_4k(sys.stdin.read())))
