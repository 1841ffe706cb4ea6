"""Muon (Jordan et al., 2024) for convolutions. PyTorch's own takes only two-dimensional weights."""

from collections.abc import Iterable

import torch
from torch import Tensor

from curvtool.registry import OPTIMIZERS
from curvtool.utils.device import has_bfloat16

MIN_SIDE = 16
# The published odd polynomial, five rounds of which take all singular values close to 1.
LINEAR, CUBIC, QUINTIC, ROUNDS = 3.4445, -4.775, 2.0315, 5
# The root mean square of a typical AdamW update, so that one learning rate serves both.
ADAM_RMS = 0.2


def orthogonalized(matrix: Tensor) -> Tensor:
    """About U Vᵀ, where the matrix is U S Vᵀ."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalized(matrix.T).T
    x = matrix / (matrix.norm() + 1e-12)
    x = x.bfloat16() if has_bfloat16(x.device.type) else x
    for _ in range(ROUNDS):
        gram = x @ x.T
        x = x.addmm(gram.addmm(gram, gram, beta=CUBIC, alpha=QUINTIC), x, beta=LINEAR)
    return x


def _is_matrix(weight: Tensor) -> bool:
    return weight.ndim > 1 and min(len(weight), weight[0].numel()) >= MIN_SIDE


@OPTIMIZERS.register_module()
class ConvMuon(torch.optim.AdamW):
    """Steps each layer's kernels, as one matrix, equally far in all directions of its momentum.

    Biases, normalisation and layers with few rows or columns, such as heads, are left to AdamW.
    """

    def __init__(
        self, params: Iterable, lr: float, weight_decay: float = 0.02, momentum: float = 0.9
    ) -> None:
        super().__init__(params, lr, (momentum, 0.999), weight_decay=weight_decay, fused=True)
        # Or `GradScaler` would leave overflows to fused AdamW, which the kernels never reach.
        self._step_supports_amp_scaling = False

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None and _is_matrix(weight):
                    self._step_matrix(weight, weight.grad, group)
                    weight.grad = None  # So that AdamW passes it over.
        super().step()

    def _step_matrix(self, weight: Tensor, gradient: Tensor, group: dict) -> None:
        rate, keep, state = group["lr"], group["betas"][0], self.state[weight]
        if not state:
            # AdamW expects a step count in each state that it loads.
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
        ahead = gradient.lerp(state["momentum"].lerp_(gradient, 1 - keep), keep)
        # Channels go last, as they lie in memory.
        ahead = ahead.movedim(1, -1)
        update = orthogonalized(ahead.flatten(1))
        weight.mul_(1 - rate * group["weight_decay"]).add_(
            update.reshape(ahead.shape).movedim(-1, 1),
            alpha=-rate * ADAM_RMS * max(update.shape) ** 0.5,
        )
