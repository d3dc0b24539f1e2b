"""Arrays of the real CuPy and PyTorch, on a real GPU. It runs on any number of ranks, as a step of tests/gpu.sh."""

import contextlib
import itertools

import halox
import numpy as np

prepared = halox.prepare()

import cupy  # noqa: E402
import torch  # noqa: E402
from mpi4py import MPI  # noqa: E402

world = MPI.COMM_WORLD
cupy.cuda.Device(prepared.gpu).use()
torch.cuda.set_device(prepared.gpu)

PLANES = 6
SHAPE = (PLANES * world.size, 70, 130)
GRID = {"shape": SHAPE, "start": (PLANES * world.rank, 0, 0), "periodic": True, "timeout": 20}
MARGINS = ((0, 0), (1, 0), (1, 2))  # Round a view that is not contiguous.
OWN = (slice(1, -1),) * 3
spin = cupy.RawKernel(
    'extern "C" __global__ void spin() { for (auto end = clock64() + 20000000; clock64() < end;) {} }', "spin"
)


class Cupy:
    upload, download = staticmethod(cupy.asarray), staticmethod(cupy.asnumpy)

    @staticmethod
    def own_stream():
        return cupy.cuda.Stream(non_blocking=True)

    @staticmethod
    def current_stream():
        return cupy.cuda.get_current_stream()


class Torch:
    @staticmethod
    def upload(host):
        return torch.from_numpy(host).cuda()

    @staticmethod
    def download(array):
        return array.cpu().numpy()

    @staticmethod
    def own_stream():
        return torch.cuda.stream(torch.cuda.Stream())

    @staticmethod
    def current_stream():
        return cupy.cuda.ExternalStream(torch.cuda.current_stream().cuda_stream)


def origins(rank):
    """The global number of each cell of a rank's array, ghosts too."""
    numbers = np.arange(np.prod(SHAPE)).reshape(SHAPE)
    return np.pad(numbers, 1, "wrap")[PLANES * rank : PLANES * (rank + 1) + 2]


def check(framework, method, dtype, has_own_stream):
    """An exchange in any stream but the framework's comes too early for the write, or too late for the copy."""
    origin = origins(world.rank)
    copies = sum(np.bincount(origins(rank).ravel(), minlength=np.prod(SHAPE)) for rank in range(world.size))
    given, u = (framework.upload(np.pad(origin[OWN], 1).astype(dtype)) for _ in range(2))
    wider = framework.upload(np.pad(np.zeros(origin.shape, dtype), MARGINS))
    view = wider[:, 1:, 1:-2]
    cupy.cuda.Device().synchronize()
    stream = framework.own_stream() if has_own_stream else contextlib.nullcontext()
    with stream, halox.Exchange(world, [u, view], method=method, **GRID) as exchange:

        def as_left(*arrays):
            kept = [1 * array for array in arrays]
            exchange.finish()
            return map(framework.download, kept)

        for factor, is_split, late_stream in [(2, False, None), (3, True, None), (5, False, cupy.cuda.Stream.null)]:
            with late_stream or framework.current_stream():
                spin((1,), (1,), ())
            u[...], view[...] = factor * given, -given
            exchange.start([u, view]).wait() if is_split else exchange.run([u, view])
            for found, expected in zip(as_left(u, wider), (factor * origin, np.pad(-origin, MARGINS))):
                np.testing.assert_array_equal(found, expected)

        for value in (1, 2):  # The first use of a subset blocks, which would hide a fault.
            with framework.current_stream():
                spin((1,), (1,), ())
            u[...] = value
            exchange.accumulate([u, None])
            np.testing.assert_array_equal(next(as_left(u))[OWN], value * copies[origin[OWN]])
        return exchange.path


for framework, method in itertools.product((Cupy, Torch), ("p2p", "rma-put", "ipc")):
    for dtype, has_own_stream in [("float64", False), ("float32", True), ("complex128", True)]:
        path = check(framework, method, dtype, has_own_stream)
    if world.rank == 0:
        print(f"finding: {framework.__name__} by {path.method} on {path.buffers} buffers: right", flush=True)
