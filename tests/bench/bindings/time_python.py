"""As time.cpp."""

import halox
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
u = np.zeros((18, 18, 18))
times = []
with halox.Exchange(
    comm, [u], shape=(32, 16, 16), start=(16 * comm.rank, 0, 0), periodic=True, corners=False
) as exchange:
    for _ in range(51):
        begin = MPI.Wtime()
        for _ in range(1000):
            exchange.run([u])
        times.append((MPI.Wtime() - begin) * 1e3)
if comm.rank == 0:
    print(*times)
