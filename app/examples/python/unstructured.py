"""Diffusion on an unstructured mesh. It checks itself against the same steps on the whole mesh.

mpirun -n 4 python -m mpi4py unstructured.py
"""

import sys
from typing import Any

import halox
import numpy as np
from mpi4py import MPI

NODES, STEPS, RATE = 600, 30, 0.05

# The mesh joins each of some random points to its nearest five. A real code would read only its own part from a file.
points = np.random.default_rng(1).random((NODES, 2))
nearest = np.argsort(np.linalg.norm(points[:, None] - points, axis=2), axis=1)[:, 1:6]
first_values = np.sin(7 * points[:, 0]) * points[:, 1]


class Part:
    """A rank's nodes: those of its sector, and after them the ghosts that their edges lead to."""

    def __init__(self, comm: MPI.Comm) -> None:
        angles = np.arctan2(*(points - 0.5).T)
        own = np.array_split(np.argsort(angles), comm.size)[comm.rank]
        self.ids = np.concatenate([own, np.setdiff1d(nearest[own], own)])
        self.owned = np.arange(len(self.ids)) < len(own)
        place_of = np.zeros(NODES, int)
        place_of[self.ids] = np.arange(len(self.ids))
        self.neighbors = place_of[nearest[self.ids]]
        self.neighbors[~self.owned] = np.flatnonzero(~self.owned)[:, None]  # So a step leaves the ghosts as they are.
        self.exchange = halox.Exchange(comm, [halox.Indexed(np.zeros(len(self.ids)), self.ids, self.owned)])


def step(u: Any, neighbors: Any) -> Any:
    return u + RATE * (u[neighbors] - u[:, None]).sum(1)


def main() -> None:
    comm = MPI.COMM_WORLD
    part = Part(comm)
    u, whole = first_values[part.ids] * part.owned, first_values
    for _ in range(STEPS):
        part.exchange.run([u])
        u, whole = step(u, part.neighbors), step(whole, nearest)
    is_right = comm.allreduce(np.array_equal(u[part.owned], whole[part.ids[part.owned]]), MPI.LAND)
    if comm.rank == 0:
        print(f"{NODES} nodes on {comm.size} ranks: {'right' if is_right else 'WRONG'}")
    sys.exit(0 if is_right else 1)


if __name__ == "__main__":
    main()
