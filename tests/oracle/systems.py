"""Evaluates the formulas that read fields: the stages of a coupled system, and the integrals of any equation."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .formulas import Array
from .grid import Grid, Section


@dataclass
class _Level:
    """The fields at one moment, as a formula sees them."""

    grid: Grid
    fields: Mapping[str, Array]
    own_boundaries: Section
    order: int

    def sample(self, formula: object) -> Array:
        return self.grid.sample(formula, self.fields, self)

    def at(self, name: str, offset: Sequence[int]) -> Array:
        if len(offset) != len(self.grid.cells):
            raise ValueError(f"{name}{list(offset)} needs one offset for each axis")
        return self._weighted_sum(name, [(offset, 1)])

    def laplacian(self, name: str) -> Array:
        return self._weighted_sum(name, self.grid.laplacian_points(self.order))

    def _weighted_sum(self, name: str, points: Sequence[tuple[Sequence[int], float]]) -> Array:
        grid = self.grid
        if name in grid.coefficients:
            values = grid.coefficients[name]
            return np.asarray(sum(weight * grid.shifted_coefficient(values, offset) for offset, weight in points))
        if name in self.own_boundaries:
            grid = grid.with_boundary(self.own_boundaries[name])
        return grid.weighted_sum(self.fields[name], points)


class System:
    def __init__(self, grid: Grid, run_file: Section, order: int, dt: float) -> None:
        self._own_boundaries = {
            name: field["boundary"] for name, field in run_file["fields"].items() if "boundary" in field
        }
        # The run's boundary may serve no field at all, and it is the fields that say which axes are periodic.
        serves_none = len(self._own_boundaries) == len(run_file["fields"])
        self._grid = grid.with_boundary(next(iter(self._own_boundaries.values()))) if serves_none else grid
        self._stages = run_file["equation"].get("stages", [])
        self._order = order
        self._dt = dt

    def _level(self, fields: Mapping[str, Array], step: int) -> _Level:
        return _Level(self._grid.at_step(step, self._dt), fields, self._own_boundaries, self._order)

    def advance(self, fields: dict[str, Array], step: int) -> dict[str, Array]:
        for stage in self._stages:
            before = self._level(fields, step)
            fields = {**fields, **{name: before.sample(formula) for name, formula in stage.items()}}
        return fields

    def integrate(self, formulas: Section, fields: Mapping[str, Array], steps: int) -> dict[str, float]:
        level, volume = self._level(fields, steps), math.prod(self._grid.spacing)
        return {name: math.fsum(level.sample(formula).flat) * volume for name, formula in formulas.items()}
