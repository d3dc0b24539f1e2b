"""The cells of a run file, their ghosts, and the differences between them. Arrays are indexed [i, j, k]."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .datasets import read_dataset
from .formulas import CELL_NUMBER, Array, Neighbours, evaluate

Section = Mapping[str, Any]

# The weights of a second derivative for each order, from the centre outwards.
SECOND_DERIVATIVE = {
    2: [-2.0, 1.0],
    4: [-5 / 2, 4 / 3, -1 / 12],
    6: [-49 / 18, 3 / 2, -3 / 20, 1 / 90],
    8: [-205 / 72, 8 / 5, -1 / 5, 8 / 315, -1 / 560],
}


class Condition(NamedTuple):
    kind: str
    formula: object


class Face(NamedTuple):
    """Each cell's face in one direction."""

    axis: int
    offset: list[int]  # Of the cell beyond it.
    weight: Array  # The diffusivity on it, over the spacing squared.


def _conditions(boundary: Any, axis: str) -> list[Condition]:
    """The low and the high one, or none for a periodic axis."""
    if isinstance(boundary, dict) and set(boundary) <= set("xyz"):
        boundary = boundary.get(axis, "periodic")
    sides = [boundary["low"], boundary["high"]] if "low" in boundary else [boundary, boundary]
    return [Condition(*item) for side in sides if side != "periodic" for item in side.items()]


class Grid:
    def __init__(self, run_file: Section) -> None:
        self.parameters: dict[str, float] = {}
        for name, formula in run_file.get("parameters", {}).items():
            self.parameters[name] = self.real(formula)
        grid = run_file["grid"]
        self.cells = [self.whole(count) for count in grid["cells"]]
        self.axes = range(len(self.cells))
        self.spacing = [self.real(length) / n for length, n in zip(grid.get("length", self.cells), self.cells)]
        self.origin = [self.real(start) for start in grid.get("origin", [0] * len(self.cells))]
        self.conditions = [_conditions(run_file.get("boundary", "periodic"), "xyz"[axis]) for axis in self.axes]
        self.clock: dict[str, float] = {}
        if run_file["equation"]["type"] == "system":  # Elsewhere, dt may depend on the coefficients.
            self.clock["dt"] = self.steps_and_dt(run_file["time"], automatic_dt=1)[1]
        self.coefficients: dict[str, Array] = {}
        for name, given in run_file.get("coefficients", {}).items():
            self.coefficients[name] = self.sample_or_read(given)

    def steps_and_dt(self, time: Section, automatic_dt: float) -> tuple[int, float]:
        dt = automatic_dt if time.get("dt", "auto") == "auto" else self.real(time["dt"])
        if "steps" in time:
            return self.whole(time["steps"]), dt
        end = self.real(time["end"])
        steps = math.ceil(end / dt * (1 - 1e-14))  # 0.07 / 0.01 is a little above 7.
        return steps, end / steps if steps else dt

    def at_step(self, step: int, dt: float) -> Grid:
        """The same grid, whose formulas have the t of that step."""
        grid = copy.copy(self)
        grid.clock = {"t": step * dt, "dt": dt}
        return grid

    def with_boundary(self, boundary: Any) -> Grid:
        grid = copy.copy(self)
        grid.conditions = [_conditions(boundary, "xyz"[axis]) for axis in self.axes]
        return grid

    def real(self, formula: object) -> float:
        return float(evaluate(formula, self.parameters))

    def whole(self, formula: object) -> int:
        return int(self.real(formula))

    def cell(self, indices: Iterable[object]) -> tuple[int, ...]:
        return tuple(map(self.whole, indices))

    def sample(
        self, formula: object, fields: Mapping[str, Array] | None = None, neighbours: Neighbours | None = None
    ) -> Array:
        """A formula's value in each cell."""
        numbers = np.arange(np.prod(self.cells)).reshape(self.cells, order="F")
        return self._sample_at(
            formula, [range(n) for n in self.cells], {**(fields or {}), CELL_NUMBER: numbers}, neighbours
        )

    def sample_or_read(self, given: object) -> Array:
        """The value in each cell of a formula or a `{file, dataset}`."""
        if not isinstance(given, dict):
            return self.sample(given)
        return read_dataset(given).reshape(self.cells[::-1]).transpose()

    def _nearest(self, values: Array, indices: Sequence[Sequence[float]]) -> Array:
        """Takes the nearest cell for an index on or beyond a boundary, and wraps a periodic one."""
        for axis, along in enumerate(indices):
            values = values.take(np.array(along).astype(int), axis, mode="clip" if self.conditions[axis] else "wrap")
        return values

    def _sample_at(
        self,
        formula: object,
        indices: Sequence[Sequence[float]],
        more: Mapping[str, ArrayLike],
        neighbours: Neighbours | None = None,
    ) -> Array:
        spacing = {"d" + axis: h for axis, h in zip("xyz", self.spacing)}
        coefficients = {name: self._nearest(values, indices) for name, values in self.coefficients.items()}
        # The run file's own names come later, so that they hide t, dt and the spacing.
        names: dict[str, ArrayLike] = {**self.clock, **spacing, **self.parameters, **coefficients, **more}
        for axis, n in enumerate(self.cells):
            index = np.array(indices[axis], float).reshape([-1 if other == axis else 1 for other in self.axes])
            wrapped = index if self.conditions[axis] else index % n
            names["ijk"[axis]] = wrapped
            names["n" + "xyz"[axis]] = n
            names["xyz"[axis]] = self.origin[axis] + (wrapped + 0.5) * self.spacing[axis]
        return np.broadcast_to(evaluate(formula, names, neighbours), [len(along) for along in indices])

    def padded(self, u: Array, radii: Sequence[int]) -> Array:
        """Adds ghosts along x, then y, then z, each over the ghosts before it."""
        indices = [range(n) for n in self.cells]
        for axis, (n, radius) in enumerate(zip(self.cells, radii)):
            if self.conditions[axis]:
                low = [self._ghosts(u, indices, axis, 0, distance) for distance in range(radius, 0, -1)]
                high = [self._ghosts(u, indices, axis, 1, distance) for distance in range(1, radius + 1)]
                u = np.concatenate([*low, u, *high], axis)
            else:
                u = u.take(np.arange(-radius, n + radius) % n, axis)
            indices[axis] = range(-radius, n + radius)
        return u

    def _ghosts(self, u: Array, indices: Sequence[range], axis: int, side: int, distance: int) -> Array:
        """The layer that lies `distance` cells outside the low side (0) or the high side (1)."""
        kind, formula = self.conditions[axis][side]
        n = self.cells[axis]
        place = (-distance, n - 1 + distance)[side] if kind == "fixed" else (-0.5, n - 0.5)[side]
        given = self._sample_at(formula, [*indices[:axis], [place], *indices[axis + 1 :]], {})
        if kind == "fixed":
            return given
        mirror = u.take([(distance - 1, n - distance)[side]], axis)
        if kind == "dirichlet":
            return 2 * given - mirror
        if kind == "neumann":
            return mirror + (2 * distance - 1) * self.spacing[axis] * given
        raise ValueError(f"unknown boundary condition {kind!r}")

    def weighted_sum(self, u: Array, points: Sequence[tuple[Sequence[int], ArrayLike]]) -> Array:
        """The sum of weight * u[cell + offset] over pairs of an offset and a weight."""
        radii = [max(abs(offset[axis]) for offset, _ in points) for axis in self.axes]
        padded = self.padded(u, radii)
        total = np.zeros(self.cells)
        for offset, weight in points:
            cells = tuple(slice(r + shift, r + shift + n) for r, shift, n in zip(radii, offset, self.cells))
            total += np.multiply(weight, padded[cells])
        return total

    def shifted_coefficient(self, values: Array, offset: Sequence[int]) -> Array:
        """values[cell + offset], for what has no boundary condition."""
        return self._nearest(values, [range(shift, shift + n) for shift, n in zip(offset, self.cells)])

    def _arms(self, distances: Iterable[int]) -> list[tuple[int, int, list[int]]]:
        """The axis, the distance and the offset of each point of a star."""
        return [(axis, d, [d * (other == axis) for other in self.axes]) for d in distances for axis in self.axes]

    def laplacian_points(self, order: int) -> list[tuple[list[int], float]]:
        """The centre comes once for each axis."""
        arms = self._arms(range(-order // 2, order // 2 + 1))
        return [(offset, SECOND_DERIVATIVE[order][abs(d)] / self.spacing[axis] ** 2) for axis, d, offset in arms]

    def laplacian(self, u: Array, order: int) -> Array:
        return self.weighted_sum(u, self.laplacian_points(order))

    def faces(self, diffusivity: Array, mean: str) -> list[Face]:
        """A face has a mean of its two cells, and one on a boundary has the inner cell's value."""
        faces = []
        for axis, _, offset in self._arms([-1, 1]):
            other = self.shifted_coefficient(diffusivity, offset)
            both = diffusivity + other
            means = {"arithmetic": both / 2, "harmonic": 2 * diffusivity * other / np.where(both > 0, both, 1)}
            faces.append(Face(axis, offset, means[mean] / self.spacing[axis] ** 2))
        return faces

    def flux_divergence(self, u: Array, faces: Iterable[Face]) -> Array:
        points: list[tuple[list[int], Array]] = []
        for _, offset, weight in faces:
            points += [(offset, weight), ([0] * len(offset), -weight)]
        return self.weighted_sum(u, points)
