"""The link matrices: host by host between nodes, and rank by rank within a node."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from halox_plots.links import Group, Link
from halox_plots.style import INK, RED, WIDTH, new_figure
from halox_plots.words import counted, rounded, shortened

MOST_SQUARES = 128  # Along a side. Beyond that a square stands for several links, and shows the slowest.
MOST_NUMBERED = 10
MOST_LABELS = 24
MOST_NODES = 3
FAST_TO_SLOW = LinearSegmentedColormap.from_list("links", ["#cfe8ee", "#5ba7cc", "#27559b", "#101d42"])


@dataclass
class Matrix:
    title: str
    labels: list[str]
    links: list[Link]
    rows: list[tuple[int, ...]]  # Of each link's two ends.


def in_natural_order(name: str) -> list[str]:
    """So that node9 comes before node10."""
    return [part.zfill(20) if n % 2 else part for n, part in enumerate(re.split(r"(\d+)", name))]


def matrix_of(title: str, links: list[Link], ends: list[list[str]]) -> Matrix:
    labels = sorted({end for pair in ends for end in pair}, key=in_natural_order)
    row_of = {label: row for row, label in enumerate(labels)}
    return Matrix(title, labels, links, [tuple(row_of[end] for end in pair) for pair in ends])


def matrices_of(group: Group) -> Iterator[Matrix]:
    """Within nodes, those with the most outliers are drawn, or else the one with the slowest link."""
    if group.between_nodes:
        ends = [link.hosts for link in group.links]
        nodes = counted(len({host for pair in ends for host in pair}), "host")
        yield matrix_of(f"Between {nodes}, on {group.buffers} buffers", group.links, ends)
        return
    flagged = Counter(link.hosts[0] for link in group.links if link.slow_in)
    hosts = [host for host, _ in flagged.most_common(MOST_NODES)] or [max(group.links, key=group.slowdown).hosts[0]]
    count = len({link.hosts[0] for link in group.links})
    for host in hosts:
        own = [link for link in group.links if link.hosts[0] == host]
        choice = f" (of {count:,} nodes, the one with the slowest link)" if count > 1 and not flagged else ""
        title = f"Within {shortened(host, 40)}, on {group.buffers} buffers{choice}"
        yield matrix_of(title, own, [[f"rank {rank}" for rank in link.ranks] for link in own])


def plot_matrix(matrix: Matrix) -> Figure:
    figure, (latency, bandwidth) = new_figure(WIDTH, min(1.7 + 0.4 * len(matrix.labels), 4.6), columns=2)
    size = math.ceil(len(matrix.labels) / MOST_SQUARES)
    figure.suptitle(matrix.title + f"\nA square shows the slowest link among {size} × {size}" * (size > 1))
    for axes, quantity, unit in ((latency, "latency", "µs"), (bandwidth, "bandwidth", "GB/s")):
        axes.set_title(f"{quantity.capitalize()} ({unit})")
        draw_squares(figure, axes, matrix, size, is_latency=axes is latency)
        flagged = [rows for link, rows in zip(matrix.links, matrix.rows) if quantity in link.slow_in]
        frame(axes, {(first // size, second // size) for first, second in flagged})
        label_rows(axes, matrix.labels, size, Counter(row for rows in flagged for row in rows))
    return figure


def draw_squares(figure: Figure, axes: Axes, matrix: Matrix, size: int, is_latency: bool) -> None:
    values = [1e6 * link.latency if is_latency else 1e-9 * link.bandwidth for link in matrix.links]
    side = math.ceil(len(matrix.labels) / size)
    squares = np.full((side, side), np.nan)
    slower = np.fmax if is_latency else np.fmin
    slower.at(squares, tuple(np.array(matrix.rows).T // size), values)
    squares = slower(squares, squares.T)

    # The scale spans a factor of two at least, so that an even machine looks even.
    low, high = min(values), max(values)
    low, high = (low, max(high, 2 * low)) if is_latency else (min(low, high / 2), high)
    colours = FAST_TO_SLOW if is_latency else FAST_TO_SLOW.reversed()
    image = axes.imshow(squares, cmap=colours, vmin=low, vmax=high, interpolation="nearest")
    figure.colorbar(image, cax=axes.inset_axes((1.04, 0, 0.05, 1)))
    axes.spines[["top", "right"]].set_visible(True)
    if side <= MOST_NUMBERED:
        for row, column in np.argwhere(~np.isnan(squares)):
            value = squares[row, column]
            ink = "white" if sum(colours((value - low) / (high - low))[:3]) < 1.6 else INK
            axes.text(column, row, rounded(value), ha="center", va="center", color=ink, fontsize=7.5)


def frame(axes: Axes, squares: set[tuple[int, int]]) -> None:
    """A red frame round each of them and its mirror image, and never one too small to see."""
    side = axes.get_xlim()[1] + 0.5
    reach = max(0.46, side / 110)
    outline = reach * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1), (1, -1), (math.nan, math.nan)])
    if frames := [outline + square for square in squares | {square[::-1] for square in squares}]:
        width = 2 if side <= MOST_LABELS else 1
        axes.plot(*np.concatenate(frames).T, color=RED, linewidth=width, clip_on=False, scalex=False, scaley=False)


def label_rows(axes: Axes, labels: list[str], size: int, outliers: Counter[int]) -> None:
    """Where not all names fit, those with the most outliers come first. They are red."""
    most = max(outliers.values(), default=0)
    suspects = [row for row, times in outliers.most_common() if 2 * times > most]
    gap = math.ceil(len(labels) / MOST_LABELS)
    rows: list[int] = []
    for row in [*suspects, *range(0, len(labels), gap)]:
        if all(abs(row - taken) >= gap for taken in rows):
            rows.append(row)
    rows.sort()
    places, names = [(row + 0.5) / size - 0.5 for row in rows], [shortened(labels[row], 18) for row in rows]
    axes.set_xticks(places, names, rotation=90, fontsize=7.5)
    axes.set_yticks(places, names, fontsize=7.5)
    for texts in (axes.get_xticklabels(), axes.get_yticklabels()):
        for row, text in zip(rows, texts):
            if row in suspects:
                text.set(color=RED, fontweight="bold")
