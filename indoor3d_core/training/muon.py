"""The Muon optimiser (Jordan et al., 2024), scaled so that it takes AdamW's learning rates (Liu et al., 2025).

torch's own takes only matrices, and is slow on the long, narrow ones that sparse kernels are.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from indoor3d_core.models.hardware import choose_dtype

MOMENTUM, ROUNDS, ADAMW_RMS = 0.95, 5, 0.2
LINEAR, CUBIC, QUINTIC = 3.4445, -4.775, 2.0315
"""A polynomial which, applied `ROUNDS` times, takes singular values of up to 1 to about 1."""
NARROW = 12
"""From this ratio of sides, iterating on the Gram matrix in float32 is cheaper than on the matrix in bfloat16."""


class Muon(torch.optim.Optimizer):
    def __init__(self, groups: Iterable[dict[str, Any]], weight_decay: float) -> None:
        super().__init__(groups, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        """Overwrites the gradients."""
        for group in self.param_groups:
            for kernel in (each for each in group["params"] if each.grad is not None):
                if not (state := self.state[kernel]):
                    state["momentum"] = torch.zeros_like(kernel)
                nesterov = kernel.grad.lerp_(state["momentum"].lerp_(kernel.grad, 1 - MOMENTUM), MOMENTUM).flatten(1)
                rate = group["lr"] * ADAMW_RMS * max(nesterov.shape) ** 0.5
                kernel.mul_(1 - group["lr"] * group["weight_decay"])
                kernel.sub_(orthogonalised(nesterov).reshape(kernel.shape), alpha=rate)


def orthogonalised(matrix: Tensor) -> Tensor:
    """Return the matrix with its singular values moved to about 1, by Newton-Schulz iteration."""
    if len(matrix) < matrix.shape[1]:
        return orthogonalised(matrix.T).T
    dtype = choose_dtype("auto", matrix.device, tolerates_bfloat16=True)
    norm = matrix.norm().clamp(min=1e-7)
    if dtype == torch.bfloat16 and (matrix.is_cuda or len(matrix) < NARROW * matrix.shape[1]):
        wide = (matrix.T / norm).to(dtype)
        for _ in range(ROUNDS):
            gram = wide @ wide.T
            wide = torch.addmm(wide, torch.addmm(gram, gram, gram, beta=CUBIC, alpha=QUINTIC), wide, beta=LINEAR)
        return wide.T
    # Each round multiplies by a polynomial of the Gram matrix, so the small factors can be collected first.
    gram = (matrix.T @ matrix).div_(norm.square())
    product = torch.eye(len(gram), device=gram.device) / norm
    for remaining in reversed(range(ROUNDS)):
        factor = torch.addmm(gram, gram, gram, beta=CUBIC, alpha=QUINTIC)
        factor.diagonal().add_(LINEAR)
        product = product @ factor
        gram = factor @ gram @ factor if remaining else gram
    return matrix @ product
