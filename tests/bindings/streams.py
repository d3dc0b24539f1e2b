"""A framework works in a stream of its own, and the exchange is given none. It runs on one rank of the emulator."""

import ctypes
import sys
import types

import stand_in  # isort: skip
import halox
import numpy as np
from mpi4py import MPI

runtime, checked = stand_in.runtime, stand_in.checked
stream = stand_in.Stream()
handle = ctypes.c_void_p(stream.ptr)


class Unknown(stand_in.DeviceArray):
    """Of a framework that follows DLPack, and offers nothing else."""

    def __dlpack__(self, stream=None):
        if stream == 1:
            event = ctypes.c_void_p()
            checked(runtime.cudaEventCreateWithFlags(ctypes.byref(event), 2))
            checked(runtime.cudaEventRecord(event, handle))
            checked(runtime.cudaStreamWaitEvent(None, event, 0))
        return super().__dlpack__()


class OfCupy(stand_in.DeviceArray):
    __module__ = "cupy"


sys.modules["cupy"] = types.SimpleNamespace(cuda=types.SimpleNamespace(get_current_stream=lambda: stream))


def copy_in_stream(to, source):
    checked(runtime.cudaMemcpyAsync(to.address, source.address, ctypes.c_size_t(48), stand_in.BY_ADDRESS, handle))


for kind in (Unknown, OfCupy):
    for is_split in (False, True):
        u, before, after = kind(np.zeros(6)), kind(np.arange(6.0)), kind(np.zeros(6))
        exchange = halox.Exchange(MPI.COMM_WORLD, [u], shape=4, start=0, periodic=True)
        copy_in_stream(u, before)
        exchange.start([u]).wait() if is_split else exchange.run([u])
        copy_in_stream(after, u)
        stream.synchronize()
        assert after.download().tolist() == [4, 1, 2, 3, 4, 1], (kind, after.host)
print("ordered")
