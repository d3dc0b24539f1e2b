#!/usr/bin/env python3
"""A benchmark in Devito, on two threads with its default blocks. Prints 10^9 grid points a second.

devito_peer.py AXES CELLS RADIUS [acoustic | gray-scott | maxwell]
"""

import sys
import time

import numpy as np
from devito import Eq, Function, Grid, Operator, TimeFunction, configuration


def heat(grid: Grid, radius: int) -> list[Eq]:
    u = TimeFunction(name="u", grid=grid, space_order=2 * radius)
    u.data[:] = 1
    return [Eq(u.forward, u + 0.05 * u.laplace)]


def acoustic(grid: Grid, radius: int) -> list[Eq]:
    u = TimeFunction(name="u", grid=grid, space_order=2 * radius, time_order=2)
    speed_squared = Function(name="c2", grid=grid)
    u.data[:], speed_squared.data[:] = 1, 0.05
    return [Eq(u.forward, 2 * u - u.backward + speed_squared * u.laplace)]


def gray_scott(grid: Grid, radius: int) -> list[Eq]:
    u, v = (TimeFunction(name=name, grid=grid, space_order=2 * radius) for name in "uv")
    u.data[:], v.data[:] = 0.9, 0.1
    return [
        Eq(u.forward, u + 0.16 * u.laplace - u * v * v + 0.035 * (1 - u)),
        Eq(v.forward, v + 0.08 * v.laplace + u * v * v - 0.095 * v),
    ]


def maxwell(grid: Grid, radius: int) -> list[Eq]:
    t, axes = grid.stepping_dim, grid.dimensions
    e, h = ([TimeFunction(name=kind + axis, grid=grid, space_order=radius) for axis in "xyz"] for kind in "eh")
    equations = []
    for targets, sources, level, side in ((h, e, t, 1), (e, h, t + 1, -1)):
        for a, target in enumerate(targets):
            target.data[:] = 1
            b, c = (a + 1) % 3, (a + 2) % 3
            along_b, along_c = (
                field[(level, *(x + side * (n == axis) for n, x in enumerate(axes)))] - field[(level, *axes)]
                for field, axis in ((sources[c], b), (sources[b], c))
            )
            equations.append(Eq(target.forward, target - 0.5 * (along_b - along_c)))
    return equations


def main() -> None:
    axes, cells, radius = (int(word) for word in sys.argv[1:4])
    equation, dtype, steps = {
        "": (heat, np.float64, 12 // radius),
        "acoustic": (acoustic, np.float32, 30),
        "gray-scott": (gray_scott, np.float64, 60),
        "maxwell": (maxwell, np.float64, 16),
    }["".join(sys.argv[4:])]
    configuration["language"] = "openmp"
    configuration["log-level"] = "ERROR"
    operator = Operator(equation(Grid(shape=(cells,) * axes, extent=(cells - 1.0,) * axes, dtype=dtype), radius))
    operator.apply(time_m=1, time_M=2, nthreads=2)  # Compiles.
    start = time.perf_counter()
    operator.apply(time_m=1, time_M=steps, nthreads=2)
    print(cells**axes * steps / (time.perf_counter() - start) * 1e-9)


if __name__ == "__main__":
    main()
