"""A Fourier mode of heat decays on a periodic plate. The interior is computed while the ghosts travel."""

import sys

import halox
import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

SHAPE, STEPS, DT = (48, 64), 100, 0.2


def step(new: NDArray[np.float64], old: NDArray[np.float64], cells: tuple[slice, ...]) -> None:
    def beside(down: int, right: int) -> NDArray[np.float64]:
        rows, columns = cells
        return old[rows.start + down : rows.stop + down, columns.start + right : columns.stop + right]

    if new[cells].size:
        new[cells] = old[cells] + DT * (beside(-1, 0) + beside(1, 0) + beside(0, -1) + beside(0, 1) - 4 * old[cells])


cart = MPI.COMM_WORLD.Create_cart(MPI.Compute_dims(MPI.COMM_WORLD.size, 2), periods=[True, True])
start, extents = halox.cart_block(cart, SHAPE)
waves = [np.sin(2 * np.pi * (first + np.arange(count)) / n + 1) for first, count, n in zip(start, extents, SHAPE)]
mode = np.outer(*waves)
u, next_u = np.pad(mode, 1), np.pad(mode, 1)

with halox.Exchange(cart, [u], shape=SHAPE, start=start, halo=1, periodic=True, corners=False) as exchange:
    interior, rim = exchange.interior(), exchange.rim()
    for _ in range(STEPS):
        with exchange.start([u]):
            step(next_u, u, interior)
        for cells in rim:
            step(next_u, u, cells)
        u, next_u = next_u, u

decay = (1 - 4 * DT * sum(np.sin(np.pi / n) ** 2 for n in SHAPE)) ** STEPS
is_right = cart.allreduce(np.allclose(u[1:-1, 1:-1], decay * mode, rtol=0, atol=1e-12), MPI.LAND)
if cart.rank == 0:
    print(f"the mode has decayed to {decay:.6f} on {cart.size} ranks:", "right" if is_right else "WRONG")
sys.exit(0 if is_right else 1)
