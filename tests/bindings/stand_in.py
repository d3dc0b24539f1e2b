"""Memory of the emulated GPU, offered through DLPack as CuPy and PyTorch offer it."""

import ctypes
import os

import numpy as np

# Before halox and mpi4py, so that halox finds its library loaded already, and MPI's calls pass the emulator.
runtime = ctypes.CDLL(os.path.join(os.environ["HALOX_BUILD"], "emulated/libhalox.so"), ctypes.RTLD_GLOBAL)
BY_ADDRESS, CUDA = 4, 2

pointer_in = ctypes.pythonapi.PyCapsule_GetPointer
pointer_in.restype, pointer_in.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]


def checked(status):
    assert status == 0, status


class DeviceArray:
    """It has the layout of `host`, which must be contiguous in some order."""

    def __init__(self, host, device_type=CUDA):
        self.host, self.device_type, self.address = host, device_type, ctypes.c_void_p()
        checked(runtime.cudaMalloc(ctypes.byref(self.address), ctypes.c_size_t(host.nbytes + 1)))
        self.upload()

    def upload(self):
        self.copy(self.address, ctypes.c_void_p(self.host.ctypes.data))
        checked(runtime.cudaDeviceSynchronize())  # A copy from pageable memory may return before it has landed.

    def download(self):
        self.copy(ctypes.c_void_p(self.host.ctypes.data), self.address)
        return self.host

    def copy(self, to, source):
        if self.host.size:
            checked(runtime.cudaMemcpy(to, source, ctypes.c_size_t(self.host.nbytes), BY_ADDRESS))

    def __dlpack__(self, stream=None):
        """NumPy's tensor, with the address and the device replaced: a DLTensor begins with those."""
        capsule = np.ndarray.__dlpack__(self.host)
        tensor = pointer_in(capsule, b"dltensor")
        ctypes.c_void_p.from_address(tensor).value = self.address.value
        ctypes.c_int32.from_address(tensor + 8).value = self.device_type
        return capsule

    def __dlpack_device__(self):
        return self.device_type, 0


class Stream:
    """As CuPy's. The default stream does not wait for it."""

    def __init__(self):
        handle = ctypes.c_void_p()
        checked(runtime.cudaStreamCreateWithFlags(ctypes.byref(handle), 1))
        self.ptr = handle.value

    def synchronize(self):
        checked(runtime.cudaStreamSynchronize(ctypes.c_void_p(self.ptr)))
