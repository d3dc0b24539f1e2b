"""What halox needs of mpi4py, which is imported late: that import starts MPI, and prepare() must come before it."""

from __future__ import annotations

import functools
import weakref
from typing import TYPE_CHECKING

from halox import _native
from halox.errors import UsageError

if TYPE_CHECKING:
    from mpi4py.MPI import Comm

Registry = list[tuple[weakref.ref[object], _native.Exchange]]


def fortran_handle(comm: Comm) -> int:
    from mpi4py import MPI

    theirs = MPI.Get_library_version().rstrip("\0").splitlines()[0]
    ours = _native.mpi_library().decode(errors="replace").splitlines()[0]
    if theirs != ours or _native.HAS_OPEN_MPI != (MPI.get_vendor()[0] == "Open MPI" or "Open MPI" in theirs):
        raise UsageError(f"mpi4py runs on {theirs}, and halox was built with another MPI; build both with one mpicxx")
    if not isinstance(comm, MPI.Comm) or comm == MPI.COMM_NULL:
        raise UsageError(f"halox takes a communicator of mpi4py that this rank is part of, not {comm!r}")
    if not MPI.Is_initialized() or MPI.Is_finalized():
        raise UsageError("halox must be used between MPI.Init and MPI.Finalize")
    if comm.Is_inter():
        raise UsageError("halox takes no intercommunicator; merge it first")
    return comm.py2f()


def is_cartesian(comm: Comm) -> bool:
    from mpi4py import MPI

    return comm.Get_topology() == MPI.CART


@functools.cache
def registry_key() -> int:
    from mpi4py import MPI

    return MPI.Comm.Create_keyval()


def close_the_dropped(comm: Comm) -> Registry:
    """Collective. Closes the exchanges of `comm` that every rank has dropped, and returns the list of the others.

    A finaliser cannot do that: ranks collect their garbage at different times, and would wait for each other.
    """
    from mpi4py import MPI

    registry: Registry = comm.Get_attr(registry_key()) or []  # type: ignore[assignment]
    is_dropped = bytearray(owner() is None for owner, _ in registry)
    if registry:
        comm.Allreduce(MPI.IN_PLACE, [is_dropped, MPI.BYTE], MPI.BAND)
    kept = [entry for entry, dropped in zip(registry, is_dropped) if not dropped]
    comm.Set_attr(registry_key(), kept)
    for (_, native), dropped in zip(registry, is_dropped):
        if dropped:
            native.close()
    return kept
