"""A direct solver that keeps its accuracy at any contrast, since it subtracts no entry of the matrix from another.

The matrix is a network of conductances: between cells, and from each cell to a fixed value. Taking a cell out joins its
neighbours to each other, and only ever adds to their conductances.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

Extended = NDArray[np.longdouble]


def solve_network(between: Extended, to_ground: Extended, inflow: Extended) -> Extended:
    """Where nothing is grounded, the last cell is taken as zero."""
    between, to_ground, inflow = between.copy(), to_ground.copy(), inflow.copy()
    cells = len(inflow)
    totals = np.zeros(cells, np.longdouble)
    for cell in range(cells):
        later = cell + 1 + np.flatnonzero(between[cell, cell + 1 :])
        weights = between[cell, later]
        totals[cell] = to_ground[cell] + weights.sum()
        between[np.ix_(later, later)] += np.outer(weights, weights / totals[cell])
        to_ground[later] += weights / totals[cell] * to_ground[cell]
        inflow[later] += weights / totals[cell] * inflow[cell]
    values = np.zeros(cells, np.longdouble)
    for cell in reversed(range(cells)):
        if totals[cell] > 0:
            values[cell] = (inflow[cell] + between[cell, cell + 1 :] @ values[cell + 1 :]) / totals[cell]
    return values
