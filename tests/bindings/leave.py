"""Ends with an exchange of each method alive, and each in the state that the argument names."""

import sys

import halox
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
u = np.zeros(3)
alive = [halox.Exchange(comm, [u], shape=2, start=comm.rank, method=method) for method in sys.argv[2:]]
for exchange in alive:
    exchange.accumulate([u])
    if sys.argv[1] == "in-flight":
        exchange.start([np.zeros(3)])
if sys.argv[1] == "finalized":
    MPI.Finalize()
    try:
        alive[0].run([u])
    except halox.UsageError as error:
        print(error)
    alive[0].close()
if sys.argv[1] == "raising" and comm.rank == 1:
    with alive[0]:
        raise KeyError("on one rank")
