"""Methods that give the U-Net a second decoder. Only the first one is kept."""

from collections.abc import Sequence
from contextlib import ExitStack

import torch
from mmengine.dist import all_gather
from torch import Tensor, nn
from torch.nn import functional as F

from curvtool.baselines.base import Baseline, Losses, check_share, unet_of
from curvtool.errors import InputError
from curvtool.losses.dice import DiceCrossEntropy
from curvtool.losses.masked import masked_mean
from curvtool.registry import MODELS


class _Borrowed(nn.Module):
    """Stands in for a level of an encoder, and gives what that level of another last gave."""

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout2d(dropout)
        self.features: list[Tensor] = []

    def record(self, level: nn.Module, inputs: object, output: Tensor) -> None:
        self.features.append(output)

    def forward(self, x: Tensor) -> Tensor:
        return self.dropout(self.features.pop())


class TwoDecoders(Baseline):
    """The second decoder reads the first's encoder, less the share `dropout` of its channels."""

    def __init__(self, segmentor: dict, dropout: float = 0.0) -> None:
        super().__init__(segmentor)
        self.borrowed = [_Borrowed(dropout) for _ in unet_of(self.segmentor).encoder]
        self.second = MODELS.build(segmentor)
        self.second.network.encoder = nn.ModuleList(self.borrowed)

    def both_logits(self, image: Tensor) -> tuple[Tensor, Tensor]:
        with ExitStack() as hooks:
            for level, borrowed in zip(unet_of(self.segmentor).encoder, self.borrowed, strict=True):
                hooks.enter_context(level.register_forward_hook(borrowed.record))
            return self.segmentor(image), self.second(image)


@MODELS.register_module()
class DBDM(TwoDecoders):
    """Dual branches with dynamically mixed pseudo-labels (Luo et al. 2022).

    Both decoders learn the scribbles and, by a Dice loss over both classes weighted by `factor`,
    the hard label of their own two predictions mixed in a ratio drawn at each step.
    """

    def __init__(self, segmentor: dict, factor: float = 0.5, dropout: float = 0.5) -> None:
        super().__init__(segmentor, check_share("dropout", dropout))
        self.factor, self.dice = factor, DiceCrossEntropy(cross_entropy=0, dice=1)

    def losses(self, image: Tensor, label: Tensor, weight: Tensor, source: Tensor) -> Losses:
        both = self.both_logits(image)
        mixed = torch.lerp(both[0].sigmoid(), both[1].sigmoid(), float(torch.rand(())))
        pseudo, everywhere = (mixed > 0.5).float(), torch.ones_like(weight)
        dice = [
            self.dice(sign * logits, target, everywhere)
            for logits in both
            for sign, target in ((1, pseudo), (-1, 1 - pseudo))
        ]
        return dict(
            loss_seg=torch.stack([self.supervised(one, label, weight) for one in both]).mean(),
            loss_pseudo=self.factor * torch.stack(dice).mean(),
        )


def divergence(first: Tensor, second: Tensor) -> Tensor:
    """The mean of the two KL divergences at each pixel. In each, the target passes no gradient."""

    def towards(logits: Tensor, target: Tensor) -> Tensor:
        curve = target.sigmoid()
        cross = F.binary_cross_entropy_with_logits(logits, curve, reduction="none")
        return cross - F.binary_cross_entropy_with_logits(target, curve, reduction="none")

    return (towards(first, second.detach()) + towards(second, first.detach())) / 2


@MODELS.register_module()
class DAST(TwoDecoders):
    """Divergence-aware selective training (Yang et al. 2022).

    Source 0 is clean and trains the first decoder; source 1 is noisy and trains the second. A
    decoder's score for a noisy patch is its cross-entropy where the two agree. A patch on which the
    clean decoder scores lower is ranked against the last `memory` noisy patches of all ranks:

    - severely noisy, if the noisy decoder's score is in the highest share `selected`. Then the
      decoders are drawn together, by `consistency` times their `divergence`.
    - slightly noisy, if the clean decoder's is in the lowest. Then that decoder learns, by
      `supplement` times the L1 distance, a sharpened vote of both decoders and the label.

    Both weights rise between the two shares of the run in `rise`.
    """

    SHARPNESS = 16

    def __init__(
        self,
        segmentor: dict,
        consistency: float = 0.1,
        supplement: float = 0.1,
        selected: float = 0.2,
        memory: int = 20,
        rise: Sequence[float] = (0.1, 0.8),
    ) -> None:
        super().__init__(segmentor)
        if memory < 1:
            raise InputError(f"memory={memory}: must be at least 1")
        self.consistency, self.supplement, self.rise = consistency, supplement, rise
        self.selected = check_share("selected", selected)
        self.history: Tensor  # Memory x (clean, noisy) scores, oldest first; -1 for none yet.
        self.register_buffer("history", torch.full((memory, 2), -1.0))

    def losses(self, image: Tensor, label: Tensor, weight: Tensor, source: Tensor) -> Losses:
        clean, noisy = self.both_logits(image)
        is_noisy, apart = source == 1, divergence(clean, noisy)
        with torch.no_grad():
            agreed = weight * (-self.SHARPNESS * apart).exp()
            errors = [
                F.binary_cross_entropy_with_logits(logits, label, agreed, reduction="none")
                for logits in (clean, noisy)
            ]
            severe, slight = self.select(torch.cat(errors, 1).mean((2, 3)), is_noisy)
            vote = (label + (clean > 0) + (noisy > 0)) / 3
            vote = vote.square() / (vote.square() + (1 - vote).square())

        def on(patches: Tensor) -> Tensor:
            return weight * patches.view(-1, 1, 1, 1)

        ramp, off_vote = self.ramp(*self.rise), (clean.sigmoid() - vote).abs()
        return dict(
            loss_clean=self.supervised(clean, label, on(~is_noisy)) / 2,
            loss_noisy=self.supervised(noisy, label, on(is_noisy)) / 2,
            loss_consistency=ramp * self.consistency * masked_mean(apart, on(severe)),
            loss_supplement=ramp * self.supplement * masked_mean(off_vote, on(slight)),
        )

    def select(self, scores: Tensor, is_noisy: Tensor) -> tuple[Tensor, Tensor]:
        """Which patches are severely and which slightly noisy. Their batch x 2 scores are kept."""
        ranked = is_noisy & (scores[:, 0] < scores[:, 1]) & (self.history >= 0).all()
        few = self.selected * len(self.history)
        severe = (self.history[:, 1] > scores[:, 1:]).sum(1) < few
        slight = (self.history[:, 0] < scores[:, :1]).sum(1) < few
        everyone = torch.cat(all_gather(torch.where(is_noisy[:, None], scores, -1)))
        recent = torch.cat([self.history, everyone[everyone[:, 0] >= 0]])
        self.history.copy_(recent[-len(self.history) :])
        return ranked & severe, ranked & slight
