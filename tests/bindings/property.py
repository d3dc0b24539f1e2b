"""Through the Python package, with each cell holding its global index: random staggerings, widths, memory orders,
subsets and empty blocks, by every method. With the argument "device", the arrays are on the emulated GPU."""

import sys

import numpy as np

ON_DEVICE = sys.argv[1] == "device"
if ON_DEVICE:
    import stand_in

import halox  # noqa: E402

assert not ON_DEVICE or halox.prepare().name == "emulated"

from mpi4py import MPI  # noqa: E402

SEEDS = 4
world = MPI.COMM_WORLD


class NumberedField:
    def __init__(self, random, cart, cells, corners):
        axes = len(cells)
        self.shape = cells + random.integers(0, 2, axes)
        halo = random.integers(0, 4, (axes, 2))
        cuts = [np.sort([0, n, *random.integers(0, n + 1, parts - 1)]) for n, parts in zip(self.shape, cart.dims)]
        start, end = np.array([cut[place : place + 2] for cut, place in zip(cuts, cart.coords)]).T
        at = np.meshgrid(*map(np.arange, start - halo[:, 0], end + halo[:, 1]), indexing="ij")
        axes_outside = sum((index < first) | (index >= last) for index, first, last in zip(at, start, end))
        wrapped = [index % n if periodic else index for index, n, periodic in zip(at, self.shape, cart.periods)]
        self.is_exchanged = np.all([(index >= 0) & (index < n) for index, n in zip(wrapped, self.shape)], axis=0)
        self.is_exchanged &= all(start < end) & (corners | (axes_outside <= 1))
        self.is_own = self.is_exchanged & (axes_outside == 0)
        self.origin = np.ravel_multi_index(wrapped, self.shape, mode="clip")

        order = random.permutation(axes)
        dtype = random.choice(["float64", "float32", "complex128", "int64", "int32", "uint32"])
        self.host = np.zeros([self.origin.shape[axis] for axis in order], dtype).transpose(np.argsort(order))
        self.array = stand_in.DeviceArray(self.host) if ON_DEVICE else self.host
        placed = {"start": start} if random.integers(0, 2) else {}
        self.field = halox.Field(self.array, shape=self.shape, halo=halo, **placed)

    def write(self, values):
        self.host[...] = values
        if ON_DEVICE:
            self.array.upload()

    def expect(self, values):
        np.testing.assert_array_equal(self.array.download() if ON_DEVICE else self.host, values)


def check_both_ways(exchange, fields, chosen):
    stream = stand_in.Stream() if ON_DEVICE else None
    subset = [field.array if is_chosen else None for field, is_chosen in zip(fields, chosen)]

    def finish():
        exchange.finish()
        if stream:
            stream.synchronize()

    for field in fields:
        field.write((field.origin + 1) * field.is_own)
    with exchange.start(subset, stream) as pending:
        pending.progress()
    finish()
    deposits = [np.arange(field.host.size).reshape(field.host.shape) + 7 * world.rank for field in fields]
    for field, is_chosen, deposit in zip(fields, chosen, deposits):
        field.expect((field.origin + 1) * (field.is_exchanged if is_chosen else field.is_own))
        field.write(deposit)
    exchange.accumulate(subset, stream)
    finish()
    for field, is_chosen, deposit in zip(fields, chosen, deposits):
        mine = np.bincount(field.origin.ravel(), (deposit * field.is_exchanged).ravel(), field.shape.prod())
        field.expect(np.where(field.is_own & is_chosen, world.allreduce(mine)[field.origin], deposit))


def check_random_fields(random, method):
    axes = random.integers(1, 4)
    cart = world.Create_cart(MPI.Compute_dims(world.size, axes), random.integers(0, 2, axes).tolist())
    cells, corners = random.integers(1, 8, axes), bool(random.integers(0, 2))
    fields = [NumberedField(random, cart, cells, corners) for _ in range(3)]
    with halox.Exchange(cart, [one.field for one in fields], corners=corners, method=method, timeout=60) as exchange:
        assert method != "p2p" or exchange.path.buffers == sys.argv[1], exchange.path
        for number, field in enumerate(fields):
            covered = np.zeros(field.host.shape, int)
            for part in [exchange.interior(number), *exchange.rim(number)]:
                covered[part] += 1
            np.testing.assert_array_equal(covered, field.is_own)
        for bits in (7, random.integers(1, 7)):
            check_both_ways(exchange, fields, [bool(bits >> n & 1) for n in range(3)])
    cart.Free()


def check_misplaced_arrays():
    host = np.zeros(4)
    device = stand_in.DeviceArray(host)
    exchange = halox.Exchange(MPI.COMM_SELF, [device], shape=2)
    for misuse, cause in [
        (lambda: exchange.run([host]), "on the host, with strides of (8) bytes; but this exchange was made for"),
        (lambda: halox.Exchange(MPI.COMM_SELF, [host, device], shape=2), "one is on the host and one on the GPU"),
        (lambda: exchange.run([stand_in.DeviceArray(host, device_type=10)]), "a device that halox lacks"),
    ]:
        try:
            misuse()
            raise AssertionError(cause)
        except halox.UsageError as error:
            assert cause in str(error), error


for number, method in enumerate(halox.method_names()):
    try:
        for seed in range(SEEDS):
            check_random_fields(np.random.default_rng([number, seed, ON_DEVICE]), method)
    except halox.UnavailableError:
        continue
    if world.rank == 0:
        print(method, "passed")
if ON_DEVICE:
    check_misplaced_arrays()
