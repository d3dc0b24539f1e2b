"""The linear systems of backward Euler and of Poisson's equation, solved as exactly as double allows."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np

from .formulas import Array
from .grid import Face, Grid

MOST_CELLS_FOR_A_DIRECT_SOLVE = 1500
# A ghost is this multiple of the cell inside it, plus a term from the boundary value, which belongs to b.
GHOST_FACTOR = {"dirichlet": -1, "neumann": 1, "fixed": 0}


def norm(values: Array) -> float:
    return math.sqrt((values**2).sum())


class Matrix:
    """A u = mass * u - dt * div(diffusivity * grad(u)), where all boundary values are 0."""

    def __init__(self, grid: Grid, faces: list[Face], mass: float, dt: float) -> None:
        self._cells = grid.cells
        self._numbers = np.arange(math.prod(grid.cells)).reshape(grid.cells)
        self._diagonal = np.full(grid.cells, float(mass))
        self._couplings = []  # For each direction, the number of each cell's neighbour and its weight.
        for axis, offset, weight in faces:
            n, shift = grid.cells[axis], offset[axis]
            neighbours = self._numbers.take((np.arange(n) + shift) % n, axis)
            factor = np.ones(grid.cells)
            if grid.conditions[axis]:
                edge = (slice(None),) * axis + (0 if shift < 0 else n - 1,)
                neighbours[edge] = self._numbers[edge]
                factor[edge] = GHOST_FACTOR[grid.conditions[axis][shift > 0].kind]
            is_itself = neighbours == self._numbers
            self._diagonal += dt * weight * (1 - factor * is_itself)
            self._couplings.append((neighbours, dt * weight * ~is_itself))
        self.singular = mass == 0 and all(side.kind == "neumann" for sides in grid.conditions for side in sides)

    def __matmul__(self, u: Array) -> Array:
        product = self._diagonal * u
        for neighbours, weight in self._couplings:
            product -= weight * u.take(neighbours)
        return product

    @functools.cached_property
    def dense(self) -> Array:
        matrix = np.diag(self._diagonal.ravel())
        for neighbours, weight in self._couplings:
            matrix[self._numbers, neighbours] -= weight
        return matrix

    @functools.cached_property
    def least_eigenvalue(self) -> float:
        """Leaves out the zero of a singular matrix."""
        return float(np.linalg.eigvalsh(self.dense)[int(self.singular)])

    def solve(self, b: Array, guess: Array) -> Array:
        """If the matrix is singular, the result has the mean of `guess`."""
        direct = b.size <= MOST_CELLS_FOR_A_DIRECT_SOLVE
        u = guess
        for _ in range(2):  # The second round takes out what the first has left.
            residual = self._solvable_part(b - self @ u)
            u = u + self._solvable_part(self._eliminate(residual) if direct else self._iterate(residual))
        return u

    def _solvable_part(self, values: Array) -> Array:
        return values - values.mean() if self.singular else values

    def _eliminate(self, b: Array) -> Array:
        # A constant in every entry moves the eigenvalue of a constant field off zero, and leaves the others.
        lift = (self._diagonal.mean() or 1) / b.size if self.singular else 0
        return np.asarray(np.linalg.solve(self.dense + lift, b.ravel()), np.float64).reshape(self._cells)

    def _iterate(self, b: Array) -> Array:
        """Conjugate gradients with a diagonal preconditioner, until the residual has lost nine digits."""
        u, direction, residual = np.zeros(self._cells), np.zeros(self._cells), b
        goal, last_product = 1e-9 * norm(b), 1.0
        for _ in range(10 * b.size):
            if norm(residual) <= goal:
                return u
            scaled = residual / self._diagonal
            product = (residual * scaled).sum()
            direction = scaled + product / last_product * direction
            image = self @ direction
            length = product / (direction * image).sum()
            u, residual, last_product = u + length * direction, self._solvable_part(residual - length * image), product
        raise ArithmeticError("conjugate gradients do not converge")


class Solve(NamedTuple):
    """One field's system in one step, and its solution."""

    field: str
    matrix: Matrix
    b: Array
    u: Array

    def residual(self, u: Array) -> float:
        """What `solver.tolerance` bounds."""
        return norm(self.b - self.matrix @ u) / norm(self.b)
