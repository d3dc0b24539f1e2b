"""Plots of runs: scaling with efficiency, and where the time goes."""

import math
from collections.abc import Callable, Hashable

from matplotlib import ticker
from matplotlib.figure import Figure

from halox_plots.reports import TIME_PARTS, Report
from halox_plots.style import INK, MUTED, WIDTH, colour, error_bars, new_figure, use_log_scale
from halox_plots.words import counted, extents, shortened

Series = tuple[str, dict[int, float]]  # A label, and GLUP/s by ranks.


def plots_of_runs(all_runs: list[Report]) -> dict[str, Figure]:
    """By the stem of their file. A run of no steps has no speed to show."""
    runs = [run for run in all_runs if run["glups"]]
    figures = {}
    if strong := series(runs, lambda run: run["cells"]):
        figures["strong-scaling"] = plot_scaling("Strong scaling: one grid", strong)
    if weak := series(runs, lambda run: [cells // parts for cells, parts in zip(run["cells"], run["process_grid"])]):
        figures["weak-scaling"] = plot_scaling("Weak scaling: one block a rank", weak)
    if runs:
        figures["time"] = plot_time(runs)
    return figures


def series(runs: list[Report], held_constant: Callable[[Report], list[int]]) -> list[Series]:
    """The groups of runs that differ in their number of ranks alone."""
    groups: dict[Hashable, Series] = {}
    for run in runs:
        key = (run["name"], run["backend"], run["threads"], tuple(held_constant(run)))
        label = f"{shortened(run['name'], 30)}, {extents(held_constant(run))}, {run['backend']}"
        label += f", {run['threads']} threads" if run["threads"] > 1 else ""
        groups.setdefault(key, (label, {}))[1][run["ranks"]] = run["glups"]
    return [(label, dict(sorted(speeds.items()))) for label, speeds in groups.values() if len(speeds) > 1]


def plot_scaling(title: str, groups: list[Series]) -> Figure:
    figure, (speed, efficiency) = new_figure(WIDTH, 3.6, columns=2)
    figure.suptitle(title)
    for number, (label, speeds) in enumerate(groups):
        ranks, glups = list(speeds), list(speeds.values())
        ideal = [glups[0] * count / ranks[0] for count in ranks]
        # Without the space, the legend would leave out a name that starts with an underscore.
        speed.plot(ranks, glups, "o-", color=colour(number), label=f" {label}")
        speed.plot(ranks, ideal, ":", color=colour(number))
        efficiency.plot(ranks, [100 * real / best for real, best in zip(glups, ideal)], "o-", color=colour(number))
    use_log_scale(speed)
    speed.set_ylabel("GLUP/s (dotted: ideal)")
    speed.legend()
    efficiency.axhline(100, color=MUTED, linestyle=":")
    efficiency.set(ylabel="efficiency (%)", ylim=(0, 1.05 * efficiency.get_ylim()[1]))
    counts = sorted({count for _, speeds in groups for count in speeds})
    for axes in (speed, efficiency):
        axes.set_xscale("log", base=2)
        axes.set_xticks(counts, [str(count) for count in counts])
        axes.xaxis.set_minor_locator(ticker.NullLocator())
        axes.set_xlabel("ranks")
        axes.grid(axis="y")
    return figure


def plot_time(runs: list[Report]) -> Figure:
    runs = sorted(runs, key=lambda run: (run["name"], math.prod(run["cells"]), run["ranks"]))
    figure, (axes,) = new_figure(WIDTH, min(1.3 + 0.4 * len(runs), 100))
    figure.suptitle("Where the time goes")
    left = [0.0] * len(runs)
    for number, part in enumerate(TIME_PARTS):
        spreads = [run["seconds_over_ranks"][part] for run in runs]
        means = [spread["mean"] for spread in spreads]
        axes.barh(range(len(runs)), means, 0.7, left=left, color=colour(number), label=part)
        left = [before + more for before, more in zip(left, means)]
        # Each part's whisker has a height of its own, since they may overlap.
        heights = [row + 0.15 * (number - 1.5) for row in range(len(runs))]
        whiskers = error_bars(means, [(spread["min"], spread["max"]) for spread in spreads])
        axes.errorbar(left, heights, xerr=whiskers, fmt="none", ecolor=INK, elinewidth=1)
    labels = [f"{shortened(run['name'], 30)}, {extents(run['cells'])}, {counted(run['ranks'], 'rank')}" for run in runs]
    axes.set_yticks(range(len(runs)), labels)
    axes.set_ylim(len(runs) - 0.5, -0.5)
    axes.set_xlabel("seconds: the mean over ranks, with lines from least to most (on a GPU the parts overlap)")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncol=len(TIME_PARTS))
    axes.grid(axis="x")
    return figure
