"""The gradient of unstructured.py's result, through PyTorch. It checks itself against autograd on the whole mesh.

mpirun -n 4 python -m mpi4py unstructured_gradient.py
"""

import sys
from typing import Any

import halox
import torch
from mpi4py import MPI
from unstructured import STEPS, Part, first_values, nearest, step


class FillGhosts(torch.autograd.Function):  # type: ignore[misc]
    """The exchange is linear, and `accumulate` with `clear` is its transpose."""

    @staticmethod
    def forward(context: Any, u: torch.Tensor, exchange: halox.Exchange) -> torch.Tensor:
        context.exchange, filled = exchange, u.detach().clone()
        exchange.run([filled])
        return filled

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:
        gradient = gradients[0].detach().clone(memory_format=torch.contiguous_format)
        context.exchange.accumulate([gradient], clear=True)
        return gradient, None


comm = MPI.COMM_WORLD
part = Part(comm)
u = first = torch.tensor(first_values[part.ids], requires_grad=True)
whole = whole_first = torch.tensor(first_values, requires_grad=True)
for _ in range(STEPS):
    u, whole = step(FillGhosts.apply(u, part.exchange), part.neighbors), step(whole, nearest)

# The loss is the sum of squares over all ranks, so each rank starts from its own share of that.
(u[part.owned] ** 2).sum().backward()
(whole**2).sum().backward()
assert first.grad is not None and whole_first.grad is not None
expected = whole_first.grad[part.ids] * torch.tensor(part.owned)
is_right = comm.allreduce(torch.allclose(first.grad, expected, rtol=1e-12, atol=1e-14), MPI.LAND)
if comm.rank == 0:
    print(f"the gradient on {comm.size} ranks: {'right' if is_right else 'WRONG'}")
sys.exit(0 if is_right else 1)
