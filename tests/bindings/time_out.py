"""Rank 0 times out, and ends with the error or after catching it. Rank 1 waits for a message that never comes."""

import sys

import halox
import halox._exit
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
u = np.zeros(6)
exchange = halox.Exchange(comm, [u], shape=8, start=4 * comm.rank, timeout=0.1)
if comm.rank == 1:
    comm.recv()
halox._exit.SECONDS_TO_FINALIZE = 1 if sys.argv[1] == "caught" else 100_000
try:
    exchange.run([u])
except halox.TimeoutError:
    if sys.argv[1] != "caught":
        raise
