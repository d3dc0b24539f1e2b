#!/usr/bin/env python3
"""The heat benchmark in Devito, on two threads with its default blocks: devito_peer.py AXES CELLS RADIUS."""

import sys
import time

import numpy as np
from devito import Eq, Grid, Operator, TimeFunction, configuration


def main() -> None:
    axes, cells, radius = (int(word) for word in sys.argv[1:])
    configuration["language"] = "openmp"
    configuration["log-level"] = "ERROR"
    grid = Grid(shape=(cells,) * axes, extent=(cells - 1.0,) * axes, dtype=np.float64)
    u = TimeFunction(name="u", grid=grid, space_order=2 * radius)
    u.data[:] = 1
    operator = Operator(Eq(u.forward, u + 0.05 * u.laplace))
    operator.apply(time_M=0, nthreads=2)  # Compiles.
    steps = 12 // radius
    start = time.perf_counter()
    operator.apply(time_M=steps - 1, nthreads=2)
    print(cells**axes * steps / (time.perf_counter() - start) * 1e-9)


if __name__ == "__main__":
    main()
