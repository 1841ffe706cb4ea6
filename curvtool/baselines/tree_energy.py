"""The tree energy loss (Liang et al. 2022)."""

from torch import Tensor, nn
from torch.nn import functional as F

from curvtool.baselines.base import Baseline, Losses, unet_of
from curvtool.baselines.tree_filter import edge_costs, tree_filter
from curvtool.losses.masked import masked_mean
from curvtool.registry import MODELS


def tree_energy(
    probability: Tensor, image: Tensor, embedding: Tensor, weight: Tensor, sigma: float
) -> Tensor:
    """Off the scribbles, the L1 distance over both classes between a prediction and its soft
    pseudo-label: itself, smoothed along the tree of the image and then that of the embedding.
    """
    smoothed = tree_filter(probability, edge_costs(image) / sigma)
    smoothed = tree_filter(smoothed, edge_costs(embedding))
    return masked_mean(2 * (probability - smoothed).abs(), 1 - weight)


@MODELS.register_module()
class TreeEnergy(Baseline):
    """The segmentor's loss plus `factor` times `tree_energy`.

    The embedding is a learned 1x1 convolution of the U-Net's last features to `width` channels.
    It is enlarged to the image's size, since thin curves do not survive shrinking the image.
    """

    def __init__(
        self, segmentor: dict, factor: float = 0.4, sigma: float = 0.02, width: int = 8
    ) -> None:
        super().__init__(segmentor)
        self.embed = nn.Conv2d(unet_of(self.segmentor).head.in_channels, width, 1, bias=False)
        self.factor, self.sigma = factor, sigma

    def losses(self, image: Tensor, label: Tensor, weight: Tensor, source: Tensor) -> Losses:
        network, features = unet_of(self.segmentor), []
        with network.head.register_forward_pre_hook(lambda _, inputs: features.append(inputs[0])):
            logits = self.segmentor(image)
        embedding = self.embed(features[0]).float().contiguous()
        embedding = F.interpolate(embedding, scale_factor=network.fold, mode="bilinear")
        # The segmentor pads below and to the right.
        embedding = embedding[..., : image.shape[2], : image.shape[3]]
        energy = tree_energy(logits.sigmoid(), image, embedding, weight, self.sigma)
        return dict(loss_seg=self.supervised(logits, label, weight), loss_tree=self.factor * energy)
