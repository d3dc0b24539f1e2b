"""After an error that may be one rank's alone, MPI_Finalize would wait for ever for the ranks that are stuck."""

from __future__ import annotations

import atexit
import functools
import signal
import sys

SECONDS_TO_FINALIZE = 20


@functools.cache
def do_not_hang() -> None:
    atexit.register(end_the_job)


def end_the_job() -> None:
    if hasattr(sys, "last_value"):  # Python sets this for an exception that nothing has caught.
        from mpi4py.run import set_abort_status

        set_abort_status(1)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(SECONDS_TO_FINALIZE)
