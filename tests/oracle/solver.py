"""Steps the heat, Poisson, wave and custom equations and coupled systems, and sums up the run."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from .datasets import locate_datasets
from .formulas import Array
from .grid import Grid, Section
from .sources import Sources
from .systems import System


class Solution(NamedTuple):
    summary: dict[str, Any]  # Shaped as in halox's report.
    fields: dict[str, Array]


def read_run_file(path: Path) -> dict[str, Any]:
    """Every scalar stays a string, since PyYAML follows YAML 1.1, where 1e-3 is no number and 010 is eight."""
    run_file = dict(yaml.load(path.read_text(encoding="utf-8"), yaml.BaseLoader))
    locate_datasets(run_file, path.parent)
    return run_file


class Equation:
    def __init__(self, grid: Grid, section: Section) -> None:
        self.grid = grid
        self.kind = section["type"]
        self.order = grid.whole(section.get("order", 2))
        self.omega = grid.real(section.get("omega", 0.9))
        self.source = grid.sample(section.get("source", 0))
        self.material = grid.sample(section.get("diffusivity", section.get("speed", 1)))
        self.points = [
            ([grid.whole(shift) for shift in point["offset"]], grid.real(point["weight"]))
            for point in section.get("points", [])
        ]

    def automatic_dt(self) -> float:
        """0.9 of the stability limit, or 1 where there is none."""
        weights = sum(abs(weight) for _, weight in self.grid.laplacian_points(self.order))
        if self.kind == "heat":
            return 0.9 * 2 / (float(self.material.max()) * weights)
        if self.kind == "wave":
            return 0.9 * 2 / (float(self.material.max()) * math.sqrt(weights))
        return 1

    def before_the_start(self, u: Array, rate: Array, dt: float) -> Array:
        if self.kind != "wave":
            return u
        return u - dt * rate + 0.5 * (dt * self.material) ** 2 * self.grid.at_step(0, dt).laplacian(u, self.order)

    def advance(self, u: Array, previous: Array, step: int, dt: float) -> Array:
        grid = self.grid.at_step(step, dt)
        if self.kind == "heat" and np.ptp(self.material) > 0:
            return u + dt * (grid.flux_divergence(u, self.material) + self.source)
        if self.kind == "heat":
            return u + dt * (self.material * grid.laplacian(u, self.order) + self.source)
        if self.kind == "poisson":
            return u + self.omega * (grid.laplacian(u, 2) + self.source) / sum(2 / h**2 for h in grid.spacing)
        if self.kind == "wave":
            return 2 * u - previous + (dt * self.material) ** 2 * grid.laplacian(u, self.order)
        if self.kind == "custom":
            return grid.weighted_sum(u, self.points) + self.source
        raise ValueError(f"unknown equation {self.kind!r}")


def _steps_and_dt(grid: Grid, equation: Equation, time: Section) -> tuple[int, float]:
    dt = equation.automatic_dt() if time.get("dt", "auto") == "auto" else grid.real(time["dt"])
    if "steps" in time:
        return grid.whole(time["steps"]), dt
    end = grid.real(time["end"])
    steps = math.ceil(end / dt * (1 - 1e-14))  # 0.07 / 0.01 is a little above 7.
    return steps, end / steps if steps else dt


def _figures(u: Array, change: float, probes: list[tuple[int, ...]]) -> dict[str, Any]:
    return {
        "min": float(u.min()),
        "max": float(u.max()),
        "mean": float(u.mean()),
        "rms": math.sqrt((u**2).mean()),
        "change": change,
        "probes": [float(u[cell]) for cell in probes],
    }


def solve(run_file: Section) -> Solution:
    return solve_with_traces(run_file)[0]


def solve_with_traces(run_file: Section) -> tuple[Solution, dict[str, Array]]:
    """Each field's traces are shaped (steps + 1, receivers)."""
    grid = Grid(run_file)
    equation = Equation(grid, run_file["equation"])
    time, output = run_file["time"], run_file.get("output", {})
    steps, dt = _steps_and_dt(grid, equation, time)
    check_every = grid.whole(time.get("check_every", 100))
    tolerance = grid.real(time.get("tolerance", 0))
    system = System(grid, run_file, equation.order, dt)
    sources = Sources(grid, run_file.get("sources", []), dt)
    receivers = [grid.cell(cell) for cell in output.get("receivers", [])]

    def integrals(fields: dict[str, Array], step: int) -> dict[str, Any]:
        formulas = output.get("integrals")
        return {"integrals": system.integrate(formulas, fields, step)} if formulas else {}

    now, before = {}, {}
    for name, field in run_file["fields"].items():
        now[name] = grid.sample_or_read(field.get("initial", 0))
        before[name] = equation.before_the_start(now[name], grid.sample(field.get("rate", 0)), dt)
    traces = {name: [[u[cell] for cell in receivers]] for name, u in now.items()}

    step, history, change = 0, [], dict.fromkeys(now, 0.0)
    while step < steps:
        if equation.kind == "system":
            stepped = system.advance(now, step)
        else:
            stepped = {name: equation.advance(u, before[name], step, dt) for name, u in now.items()}
        now, before = sources.added_to(stepped, step), now
        step += 1
        for name, u in now.items():
            traces[name].append([u[cell] for cell in receivers])
        change = {name: math.sqrt(((u - before[name]) ** 2).sum()) for name, u in now.items()}
        if step % check_every == 0:
            history.append({"step": step, "change": change, **integrals(now, step)})
            if max(change.values()) < tolerance:
                break

    probes = [grid.cell(cell) for cell in output.get("probes", [])]
    fields = {name: _figures(u, change[name], probes) for name, u in now.items()}
    summary = {"steps": step, "time": step * dt, "fields": fields, **integrals(now, step), "history": history}
    return Solution(summary, now), {name: np.array(rows, np.float64) for name, rows in traces.items()}
