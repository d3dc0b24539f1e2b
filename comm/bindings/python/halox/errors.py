"""Everything that halox raises."""

import builtins


class Error(Exception):
    """Unless a constructor raises it on all ranks, it may be one rank's alone: abort the job after it."""


class UsageError(Error):
    """The caller broke a documented rule. A constructor raises it on all ranks."""


class UnavailableError(Error):
    """The path that was asked for cannot work here. A constructor raises it on all ranks."""


class DeviceError(Error):
    """Memory ran out, or a CUDA call failed."""


class AllocationError(Error):
    """Some rank could not get its buffers. A constructor raises it on all ranks."""


class MpiError(Error):
    """An MPI call failed."""


class TimeoutError(Error, builtins.TimeoutError):
    """A neighbour did not answer before the deadline."""


# By halox_status, from 1 on.
BY_STATUS = (UsageError, UnavailableError, AllocationError, DeviceError, MpiError, TimeoutError, Error)
