"""The patch-wise contrastive loss of YoloCurvSeg, equations 7 and 8."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class PatchContrast(nn.Module):
    """A position in the output must resemble the same position in the input more than any other.

    `channels` lists the width of each layer's features, each of which gets a two-layer head.
    """

    def __init__(
        self,
        channels: Sequence[int],
        width: int = 256,
        positions: int = 256,
        temperature: float = 0.07,
    ) -> None:
        super().__init__()
        self.heads = nn.ModuleList(
            nn.Sequential(nn.Linear(c, width), nn.ReLU(), nn.Linear(width, width)) for c in channels
        )
        self.positions, self.temperature = positions, temperature

    def forward(self, outputs: Sequence[Tensor], inputs: Sequence[Tensor]) -> Tensor:
        """The loss of each image, as the mean over layers and positions."""
        losses = []
        for head, output, source in zip(self.heads, outputs, inputs, strict=True):
            chosen = torch.randperm(output[0, 0].numel(), device=output.device)[: self.positions]
            queries = self._embed(head, output, chosen)
            with torch.no_grad():
                keys = self._embed(head, source, chosen)
            with torch.autocast(output.device.type, enabled=False):
                logits = queries @ keys.mT / self.temperature
                losses.append(-logits.log_softmax(dim=2).diagonal(dim1=1, dim2=2).mean(dim=1))
        return torch.stack(losses).mean(dim=0)

    @staticmethod
    def _embed(head: nn.Module, features: Tensor, chosen: Tensor) -> Tensor:
        rows = features.flatten(2).mT[:, chosen]
        return F.normalize(head(rows).float(), dim=2)
