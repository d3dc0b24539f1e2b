#!/usr/bin/env python3
"""A benchmark in Devito, on two threads with its default blocks: devito_peer.py AXES CELLS RADIUS [acoustic]."""

import sys
import time

import numpy as np
from devito import Eq, Function, Grid, Operator, TimeFunction, configuration


def heat(grid: Grid, radius: int) -> Eq:
    u = TimeFunction(name="u", grid=grid, space_order=2 * radius)
    u.data[:] = 1
    return Eq(u.forward, u + 0.05 * u.laplace)


def acoustic(grid: Grid, radius: int) -> Eq:
    u = TimeFunction(name="u", grid=grid, space_order=2 * radius, time_order=2)
    speed_squared = Function(name="c2", grid=grid)
    u.data[:], speed_squared.data[:] = 1, 0.05
    return Eq(u.forward, 2 * u - u.backward + speed_squared * u.laplace)


def main() -> None:
    axes, cells, radius = (int(word) for word in sys.argv[1:4])
    equation, dtype, steps = (acoustic, np.float32, 30) if sys.argv[4:] else (heat, np.float64, 12 // radius)
    configuration["language"] = "openmp"
    configuration["log-level"] = "ERROR"
    operator = Operator(equation(Grid(shape=(cells,) * axes, extent=(cells - 1.0,) * axes, dtype=dtype), radius))
    operator.apply(time_m=1, time_M=2, nthreads=2)  # Compiles.
    start = time.perf_counter()
    operator.apply(time_m=1, time_M=steps, nthreads=2)
    print(cells**axes * steps / (time.perf_counter() - start) * 1e-9)


if __name__ == "__main__":
    main()
