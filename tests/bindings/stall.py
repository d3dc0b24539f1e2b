"""Rank 1 of four on two emulated nodes stops exchanging. Rank 0 must time out, though it changes to another subset."""

import sys

import stand_in  # isort: skip
import halox
import numpy as np

halox.prepare()

from mpi4py import MPI  # noqa: E402

comm = MPI.COMM_WORLD
u, v = (stand_in.DeviceArray(np.zeros(6)) for _ in range(2))
exchange = halox.Exchange(
    comm, [u, v], shape=16, start=4 * comm.rank, periodic=True, method="ipc", timeout=int(sys.argv[1])
)
assert "some links use p2p" in exchange.path.reason, exchange.path
try:
    for _ in range(1 if comm.rank == 1 else 2):
        exchange.run([u, v])
        exchange.run([u, None])
except halox.TimeoutError as error:
    if comm.rank == 0:
        print(error, flush=True)
        comm.Abort(7)
comm.recv()
