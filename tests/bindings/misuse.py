"""What the Python package promises beyond right values. It runs on two ranks."""

import array
import gc
import os
import sys
import threading
import time
import unittest
import weakref

import halox
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
GRID = {"shape": (4, 8), "start": (0, 4 * comm.rank)}
GHOST = (1, 5 if comm.rank == 0 else 0)


def block(dtype=float):
    return np.full((6, 6), comm.rank + 1, dtype)


class Promises(unittest.TestCase):
    def assert_refused(self, cause, call, *arguments, **keywords):
        with self.assertRaises(halox.UsageError) as raised:
            call(*arguments, **keywords)
        self.assertIn(cause, str(raised.exception))

    def test_one_ranks_bad_array_is_refused_on_both(self):
        read_only = block()
        read_only.flags.writeable = False
        for bad, cause in [
            (read_only, "rank 1: array 0 is read-only"),
            (block(object), "no plain numbers"),
            (block(">f8"), "native byte order"),
            (block("f8,f8"), "no plain numbers"),
            (block().tolist(), "is of type list"),
            (None, "is of type NoneType"),
            (block("float32"), "is float32 with shape (4, 8)"),
            (np.zeros((6, 12))[:, ::2], "cannot be used in place"),
            (block()[::-1], "cannot be used in place"),
            (np.lib.stride_tricks.as_strided(np.zeros(1), (6, 6), (0, 0)), "is broadcast"),
            (np.zeros(289, "u1")[1:].view("f8").reshape(6, 6), "not aligned"),
            (np.zeros((6, 6, 1, 1)), "has 4 axes"),
            (np.zeros((6, 1)), "too small for ghosts"),
            (np.zeros((6, 7)), "global shape is (4, 8), and this rank's array of (6, 7)"),
            (np.zeros((6, 5)), "4 of the grid's 32 cells without an owner"),
            (halox.Field(block(), start=(0, 3), name="vx"), "overlaps another"),
            (halox.Field(block(), halo=(1, 1, 1)), "give one entry for each"),
            (halox.Field(block(), halo=1.0), "whole numbers"),
            (halox.Field(block(), halo=-1), "negative width"),
            (halox.Field(block(), shape=(4, 2**70)), "cannot be"),
            (halox.Field(block(), periodic="xy"), "True or False"),
            (halox.Field(block(), periodic=np.ones((2, 2))), "rank 1: "),
        ]:
            with self.subTest(cause):
                self.assert_refused(cause, halox.Exchange, comm, [bad if comm.rank == 1 else block()], **GRID)

    def test_ranks_may_differ_in_their_memory_order(self):
        u = np.array(np.add.outer(10 * np.arange(6), 4 * comm.rank + np.arange(6)), order="CF"[comm.rank])
        expected, u[1:5, GHOST[1]] = u.copy(), 0
        halox.Exchange(comm, [u], **GRID).run([u])
        np.testing.assert_array_equal(u, expected)

    def test_one_ranks_bad_pattern_is_refused_on_both(self):
        f, h = np.zeros((6, 6, 2)), np.zeros(2)
        for good, cases in [
            (
                halox.Field(f, components=-1),
                [
                    (halox.Field(f, components=3), "components or entries lie past those"),
                    (halox.Field(f[..., :1], components=-1), "count of components"),
                    (halox.Field(f, components=-1, ghosts=0), "wider than its ghosts"),
                    (halox.Field(f, components=-1, reads=[[(1, 0)]]), "2 components, and reads for 1"),
                    (halox.Field(f, components=-1, reads=[[(2, 0)], []]), "reach past its ghosts"),
                    (halox.Field(f, components=-1, reads=[(1, 0), (0, 1)]), "give one entry for each"),
                    (halox.Field([f, f], components=-1, start=[(0, 4)]), "has 2 blocks; give `start`"),
                    (halox.Field([f, f], components=-1, start=[(0, 4)] * 2), "another, block 1 of field 0 on rank 1"),
                    (halox.Field([f, block()], components=-1, start=[(0, 4)] * 2), "unlike the first block"),
                ],
            ),
            (
                halox.Indexed(h, [0, 1], [True, False]),
                [
                    (halox.Indexed(h, [1, 7], [True, False], name="h"), "id 7 of field 0"),
                    (halox.Indexed(h, [1, 0], [True, True]), "id 0 of field 0 has two owners"),
                    (halox.Indexed(h, [1.5, 0], [True, False]), "must be whole numbers"),
                    (halox.Indexed(h, [1], [True, False]), "has 2 entries; give `ids`"),
                    (halox.Indexed(h, [1, 0], [2, 0]), "neither true nor false"),
                    (halox.Indexed(h, [1, 0], [True, False], [1, 0.5]), "neither 1 nor -1"),
                    (block(), "but on rank 0 it is float64 in an index list"),
                ],
            ),
        ]:
            for bad, cause in cases:
                with self.subTest(cause):
                    self.assert_refused(cause, halox.Exchange, comm, [bad if comm.rank == 1 else good], **GRID)

    def test_bad_arguments(self):
        for cause, arguments in [
            ("no exchange method 'fast'", {**GRID, "method": "fast"}),
            ("buffers is one of", {**GRID, "buffers": "gpu"}),
            ("positive number of seconds", {**GRID, "timeout": 0}),
            ("not Cartesian", {"shape": (4, 8)}),
            ("the shape of field 0 is None", {}),
        ]:
            self.assert_refused(cause, halox.Exchange, comm, [block()], **arguments)
        self.assert_refused("one field or more", halox.Exchange, comm, [], **GRID)
        for other in (MPI.COMM_NULL, 0):
            self.assert_refused("a communicator of mpi4py", halox.Exchange, other, [block()], **GRID)
        self.assert_refused("before MPI_Init", halox.prepare)

    def test_a_refused_call_leaves_the_exchange_usable(self):
        u, flags = block(), block(bool)
        with halox.Exchange(comm, [u, flags], **GRID) as exchange:
            self.assert_refused("made for an array of (6, 6) float64", exchange.run, [block("int64"), flags])
            self.assert_refused("none of their arrays", exchange.run, [block()])
            self.assert_refused("made for 2 fields, not 3", exchange.run, [u, flags, u])
            self.assert_refused("cannot add the elements of field 1", exchange.accumulate, [u, flags])
            self.assert_refused("stream takes whole numbers", exchange.run, [u], "default")
            self.assert_refused("not in flight", exchange.wait)
            with self.assertRaises(KeyError), exchange.start([u]) as pending:
                self.assert_refused("still in flight", exchange.start, [u, flags])
                raise KeyError
            self.assertEqual(u[GHOST], 2 - comm.rank)
            self.assert_refused("waited for already", pending.wait)
        self.assert_refused("has been closed", exchange.run, [u])

    def test_a_subset_goes_by_the_arrays_themselves_and_not_their_addresses(self):
        u, v = block(), halox.Field(block())
        with halox.Exchange(comm, [u, v], **GRID) as exchange:
            self.assert_refused("none of their arrays", exchange.run, [u[...]])
            with exchange.start([v]):
                exchange.wait()
            self.assertEqual((u[GHOST], v.array[GHOST]), (1 + comm.rank, 2 - comm.rank))
            exchange.run([u, v])
        self.assertEqual(u[GHOST], 2 - comm.rank)

    def test_arrays_in_another_order_are_refused_where_their_fields_differ(self):
        a, b, c = block(), block(), block()
        with halox.Exchange(comm, [a, b, halox.Field(c, periodic=True)], **GRID) as exchange:
            self.assert_refused("array 0 is that of field 2", exchange.run, [c, b, a])
            exchange.run([b, a, c])

    def test_blocks_in_another_order_or_without_their_list_are_refused(self):
        a, b, c, d = (np.zeros((4, 6)) for _ in range(4))
        halves = {"start": [(0, 4 * comm.rank), (2, 4 * comm.rank)]}
        with halox.Exchange(comm, [halox.Field([a, b], **halves), halox.Field([c, d], **halves)], **GRID) as exchange:
            self.assert_refused("array 0 is that of block 1 of field 0", exchange.run, [[b, a], [c, d]])
            self.assert_refused("go together, as one item", exchange.run, [a, b, c, d])
            exchange.run([[c, d], [a, b]])
            exchange.run([None, [a, b]])
        with halox.Exchange(comm, [halox.Field([u := block()], start=[GRID["start"]])], **GRID) as exchange:
            self.assert_refused("even if there is one", exchange.run, [u])

    def test_a_buffer_without_numpy_is_used_in_place(self):
        ring = array.array("h", [0, comm.rank + 1, 0])
        halox.Exchange(comm, [ring], shape=2, start=comm.rank, periodic=True).run([ring])
        self.assertEqual(ring.tolist(), [2 - comm.rank, comm.rank + 1, 2 - comm.rank])

    def test_arrays_live_while_they_are_in_flight_and_no_longer(self):
        exchange = halox.Exchange(comm, [block()], **GRID)
        u = block()
        alive = weakref.ref(u)
        pending = exchange.start([u])
        del u, exchange
        gc.collect()
        self.assertIsNotNone(alive())
        pending.wait()
        self.assertIsNone(alive())

    def test_other_threads_run_during_a_wait_but_may_not_share_it(self):
        exchange = halox.Exchange(comm, [u := block()], **GRID, timeout=60)
        if comm.rank == 1:
            comm.recv()
            return exchange.run([u])
        waiter = threading.Thread(target=exchange.run, args=([u],))
        waiter.start()
        with self.assertRaisesRegex(halox.UsageError, "another thread"):
            while waiter.is_alive() and exchange.path:
                time.sleep(0.001)
        comm.send("rank 0 is waiting, and has let this thread run", 1)
        waiter.join()
        self.assertEqual(u[GHOST], 2)

    def test_a_neighbor_that_never_starts_is_a_timeout(self):
        exchange = halox.Exchange(comm.Dup(), [u := block()], **GRID, method="shared", timeout=0.1)
        if comm.rank == 0:
            self.assertRaisesRegex(halox.TimeoutError, "for rank 1", exchange.run, [u])
            self.assert_refused("has failed before", exchange.run, [u])
        comm.Barrier()

    def test_dropped_exchanges_are_freed_once_all_ranks_have_dropped_them(self):
        def mappings():
            with open(f"/proc/{os.getpid()}/maps") as maps:
                return sum(" rw-s " in line for line in maps)

        kept = halox.Exchange(comm, [block()], **GRID, method="shared")
        before = mappings()
        for _ in range(30):
            exchange = halox.Exchange(comm, [block()], **GRID, method="shared")
            kept = exchange if comm.rank == 0 else None
            del exchange
        self.assertLess(mappings(), before + 5)
        del kept


result = unittest.main(failfast=True, exit=False).result
if not result.wasSuccessful() or result.skipped or not result.testsRun:
    sys.exit(1)
# One rank speaks for all: unittest writes its verdict in pieces, which the launcher mixes with the other ranks'.
passed = comm.reduce(1)
if comm.rank == 0:
    print(f"{passed} ranks passed")
