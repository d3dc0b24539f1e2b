"""Arrays of the real PyTorch and JAX, on the CPU. It runs on one rank."""

import unittest

import halox
import jax.numpy
import torch
from mpi4py import MPI

RING = {"shape": 4, "start": 0, "periodic": True}


class Frameworks(unittest.TestCase):
    def test_a_tensor_is_filled_in_place(self):
        tensor = torch.arange(6.0)
        halox.Exchange(MPI.COMM_WORLD, [tensor], **RING).run([tensor])
        self.assertEqual(tensor.tolist(), [4, 1, 2, 3, 4, 1])

    def test_what_must_not_be_written_is_refused(self):
        exchange = halox.Exchange(MPI.COMM_WORLD, [torch.arange(6.0)], **RING)
        weights = torch.arange(6.0, requires_grad=True)
        for array, cause in [(jax.numpy.arange(6.0), "immutable"), (weights, "gradient"), (1 * weights, "gradient")]:
            self.assertRaisesRegex(halox.UsageError, cause, halox.Exchange, MPI.COMM_WORLD, [array], **RING)
            for call in (exchange.run, exchange.start, exchange.accumulate):
                self.assertRaisesRegex(halox.UsageError, cause, call, [array])
            self.assertEqual(array.tolist(), [0, 1, 2, 3, 4, 5])

    def test_autograd_learns_that_a_saved_tensor_has_changed(self):
        weights, saved = torch.ones(6, requires_grad=True), torch.arange(6.0)
        loss = (weights * saved).sum()
        halox.Exchange(MPI.COMM_WORLD, [saved], **RING).run([saved])
        self.assertRaisesRegex(RuntimeError, "modified by an inplace operation", loss.backward)


unittest.main()
