#!/usr/bin/env python3
"""Turns halox's reports into plots: scaling with efficiency, where the time goes, and the methods of a bench."""

import argparse
import json
import math
import sys
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

try:
    import matplotlib.pyplot as plt
    from matplotlib import ticker
except ImportError:
    sys.exit("plot.py needs matplotlib: pip install matplotlib")

plt.rcParams["text.parse_math"] = False  # A run's name is text, even with dollar signs.

Report = dict[str, Any]


def cells_text(cells: list[int]) -> str:
    return "×".join(str(count) for count in cells)


def use_log_scale(axes: Any) -> None:
    """With plain labels: matplotlib's own are TeX, which is switched off."""
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axes.yaxis.set_minor_formatter(ticker.LogFormatter())


def block_of(report: Report) -> list[int]:
    return [cells // parts for cells, parts in zip(report["cells"], report["process_grid"])]


def series(runs: list[Report], held_constant: Callable[[Report], list[int]]) -> dict[str, list[Report]]:
    """The groups of runs that differ in their number of ranks alone, by label."""
    groups: dict[Hashable, dict[int, Report]] = {}
    labels: dict[Hashable, str] = {}
    for run in runs:
        key: Hashable = (run["name"], run["backend"], run["threads"], tuple(held_constant(run)))
        groups.setdefault(key, {})[run["ranks"]] = run
        labels[key] = f"{run['name']}, {cells_text(held_constant(run))}, {run['backend']}"
    return {labels[key]: [group[ranks] for ranks in sorted(group)] for key, group in groups.items() if len(group) > 1}


def plot_scaling(title: str, groups: dict[str, list[Report]]) -> Any:
    figure, (speed, efficiency) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    figure.suptitle(title)
    for label, runs in groups.items():
        ranks = [run["ranks"] for run in runs]
        ideal = [runs[0]["glups"] * count / ranks[0] for count in ranks]
        (line,) = speed.plot(ranks, [run["glups"] for run in runs], "o-", label=label)
        speed.plot(ranks, ideal, ":", color=line.get_color(), label="ideal")
        efficiency.plot(ranks, [100 * run["glups"] / best for run, best in zip(runs, ideal)], "o-")
    use_log_scale(speed)
    speed.set(ylabel="GLUP/s")
    speed.legend()
    efficiency.axhline(100, color="grey", linestyle=":")
    efficiency.set(ylabel="efficiency (%)", ylim=(0, None))
    counts = sorted({run["ranks"] for runs in groups.values() for run in runs})
    for axes in (speed, efficiency):
        axes.set_xscale("log", base=2)
        axes.set_xticks(counts, [str(count) for count in counts])
        axes.xaxis.set_minor_locator(ticker.NullLocator())
        axes.set_xlabel("ranks")
    return figure


def plot_time(runs: list[Report]) -> Any:
    runs = sorted(runs, key=lambda run: (run["name"], math.prod(run["cells"]), run["ranks"]))
    figure, axes = plt.subplots(figsize=(9, 1.4 + 0.35 * len(runs)), layout="constrained")
    left = [0.0] * len(runs)
    for part in ("compute", "pack", "wait", "output"):
        seconds = [run["seconds_over_ranks"][part]["mean"] for run in runs]
        axes.barh(range(len(runs)), seconds, left=left, label=part)
        left = [before + more for before, more in zip(left, seconds)]
    axes.set_yticks(
        range(len(runs)), [f"{run['name']}, {cells_text(run['cells'])}, {run['ranks']} ranks" for run in runs]
    )
    axes.invert_yaxis()
    axes.set(xlabel="seconds, mean over ranks (on a GPU the parts overlap)", title="Where the time goes")
    axes.legend()
    return figure


def plot_bench(bench: Report) -> Any:
    figure, (alone, steps) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
    figure.suptitle(f"Exchange methods: {bench['ranks']} ranks on {bench['device']}")
    ranked = [entry for entry in bench["whole_steps"] if entry["usable"]]
    for place, step in enumerate(ranked):
        transport = (step["method"], step["buffers"])
        sizes = [e for e in bench["exchange_alone"] if e["usable"] and (e["method"], e["buffers"]) == transport]
        style = "o-" if step["buffers"] == "host" else "s--"
        (line,) = alone.plot([e["edge"] for e in sizes], [e["seconds"] * 1e6 for e in sizes], style, markersize=4)
        rates = [step["glups"] * step["seconds"] / seconds for seconds in step["quartiles"]]
        spread = [[step["glups"] - rates[1]], [rates[0] - step["glups"]]]
        steps.barh(place, step["glups"], xerr=[[abs(side[0])] for side in spread], color=line.get_color())
    edges = sorted({entry["edge"] for entry in bench["exchange_alone"]})
    alone.set_xscale("log", base=2)
    alone.set_xticks(edges, [f"{edge}³" for edge in edges])
    alone.xaxis.set_minor_locator(ticker.NullLocator())
    use_log_scale(alone)
    alone.set(xlabel="cells a rank", ylabel="µs", title="The exchange alone")
    steps.set_yticks(range(len(ranked)), [f"{entry['method']}, {entry['buffers']}" for entry in ranked])
    steps.invert_yaxis()
    steps.axvline(bench["one_sweep_glups"], color="black", linestyle=":")
    steps.set(
        xlabel="GLUP/s (dotted: the limit of one sweep a step)", title=f"Whole steps, {cells_text(bench['cells'])}"
    )
    return figure


def read_report(path: Path) -> Report:
    try:
        report = json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        sys.exit(f"plot.py: cannot read {path}: {error}")
    if not isinstance(report, dict) or not ("glups" in report or "whole_steps" in report):
        sys.exit(f"plot.py: {path} is not a report of halox run or halox bench; leave it out")
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path, help="files written by --report of run or bench")
    parser.add_argument("--into", type=Path, default=Path(), help="the folder for the PNG files")
    arguments = parser.parse_args()
    reports = {path: read_report(path) for path in arguments.reports}
    runs = [report for report in reports.values() if report.get("glups")]

    figures = {
        f"methods-{path.stem}": plot_bench(report) for path, report in reports.items() if "whole_steps" in report
    }
    if strong := series(runs, lambda run: run["cells"]):
        figures["strong-scaling"] = plot_scaling("Strong scaling: one grid", strong)
    if weak := series(runs, block_of):
        figures["weak-scaling"] = plot_scaling("Weak scaling: one block a rank", weak)
    if runs:
        figures["time"] = plot_time(runs)
    arguments.into.mkdir(parents=True, exist_ok=True)
    for name, figure in figures.items():
        figure.savefig(arguments.into / f"{name}.png", dpi=100)
        print(arguments.into / f"{name}.png")


if __name__ == "__main__":
    main()
