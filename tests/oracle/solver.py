"""Steps the heat, Poisson, wave and custom equations and coupled systems, and sums up the run."""

from __future__ import annotations

import functools
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from .datasets import locate_datasets
from .formulas import Array
from .grid import Face, Grid, Section
from .implicit import Matrix, Solve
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


def asks_for_jacobi(run_file: Section) -> bool:
    if method := run_file.get("solver", {}).get("method"):
        return bool(method == "jacobi")
    time = run_file.get("time", {})
    return "omega" in run_file["equation"] or ("steps" in time and "tolerance" not in time)


class Equation:
    """What one field obeys. The grid has that field's boundary."""

    def __init__(self, grid: Grid, run_file: Section) -> None:
        section = run_file["equation"]
        self.grid = grid
        self.kind = section["type"]
        self.steady = self.kind == "poisson" and not asks_for_jacobi(run_file)
        self.implicit = self.steady or run_file.get("time", {}).get("scheme") == "implicit"
        self.face_mean = section.get("face_mean", "harmonic")
        self.order = grid.whole(section.get("order", 2))
        self.omega = grid.real(section.get("omega", 0.9))
        self.source = grid.sample(section.get("source", 0))
        self.material = grid.sample(section.get("diffusivity", section.get("speed", 1)))
        self.points = [
            ([grid.whole(shift) for shift in point["offset"]], grid.real(point["weight"]))
            for point in section.get("points", [])
        ]

    @functools.cached_property
    def faces(self) -> list[Face]:
        return self.grid.faces(self.material, self.face_mean)

    def matrix(self, dt: float) -> Matrix:
        """Poisson's equation is backward Euler without the field's own term, at a dt of 1."""
        return Matrix(self.grid, self.faces, mass=0 if self.steady else 1, dt=dt)

    def right_hand_side(self, u: Array, step: int, dt: float) -> Array:
        from_boundaries = self.grid.at_step(step + 1, dt).flux_divergence(np.zeros(u.shape), self.faces)
        return (0 if self.steady else u) + dt * (self.source + from_boundaries)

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
            return u + dt * (grid.flux_divergence(u, self.faces) + self.source)
        if self.kind == "heat":
            return u + dt * (self.material * grid.laplacian(u, self.order) + self.source)
        if self.kind == "poisson":
            return u + self.omega * (grid.laplacian(u, 2) + self.source) / sum(2 / h**2 for h in grid.spacing)
        if self.kind == "wave":
            return 2 * u - previous + (dt * self.material) ** 2 * grid.laplacian(u, self.order)
        if self.kind == "custom":
            return grid.weighted_sum(u, self.points) + self.source
        raise ValueError(f"unknown equation {self.kind!r}")


def field_equations(grid: Grid, run_file: Section) -> dict[str, Equation]:
    return {
        name: Equation(grid.with_boundary(field["boundary"]) if "boundary" in field else grid, run_file)
        for name, field in run_file["fields"].items()
    }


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


def solve_with_traces(run_file: Section, solves: list[Solve] | None = None) -> tuple[Solution, dict[str, Array]]:
    """Each field's traces are shaped (steps + 1, receivers). The implicit solves are appended to `solves`."""
    grid = Grid(run_file)
    equations = field_equations(grid, run_file)
    equation = next(iter(equations.values()))  # They differ only in their boundaries.
    time, output = run_file.get("time", {}), run_file.get("output", {})
    steps, dt = (1, 1.0) if equation.steady else grid.steps_and_dt(time, equation.automatic_dt())
    matrices = {name: own.matrix(dt) for name, own in equations.items() if own.implicit}
    check_every = grid.whole(time.get("check_every", 100))
    tolerance = grid.real(time.get("tolerance", 0))
    system = System(grid, run_file, equation.order, dt)
    sources = Sources(grid, run_file.get("sources", []), dt)
    receivers = [grid.cell(cell) for cell in output.get("receivers", [])]

    def integrals(fields: dict[str, Array], step: int) -> dict[str, Any]:
        formulas = output.get("integrals")
        return {"integrals": system.integrate(formulas, fields, step)} if formulas else {}

    def advance(name: str, u: Array, previous: Array, step: int) -> Array:
        if not equation.implicit:
            return equations[name].advance(u, previous, step, dt)
        b = equations[name].right_hand_side(sources.added_to(now, step, at_step=step + 1)[name], step, dt)
        solved = matrices[name].solve(b, guess=u)
        if solves is not None:
            solves.append(Solve(name, matrices[name], b, solved))
        return solved

    now, before = {}, {}
    for name, field in run_file["fields"].items():
        now[name] = grid.sample_or_read(field.get("initial", 0))
        before[name] = equations[name].before_the_start(now[name], grid.sample(field.get("rate", 0)), dt)
    traces = {name: [[u[cell] for cell in receivers]] for name, u in now.items()}

    step, history, change = 0, [], dict.fromkeys(now, 0.0)
    while step < steps:
        if equation.kind == "system":
            stepped = system.advance(now, step)
        else:
            stepped = {name: advance(name, u, before[name], step) for name, u in now.items()}
        now, before = stepped if equation.implicit else sources.added_to(stepped, step, at_step=step), now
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
