"""TransUNet (Chen et al., 2021): a ViT on a ResNet's features, and a cascaded decoder."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from curvtool.errors import InputError
from curvtool.networks.attention import GridTransformer
from curvtool.networks.base import Network
from curvtool.networks.blocks import Decoder, conv
from curvtool.networks.pretrained import load_encoder, read_published
from curvtool.registry import MODELS

HYBRID = "timm/vit_base_r50_s16_224.orig_in21k"
RESNET = "timm/resnet50.a1_in1k"
VIT = "google/vit-base-patch16-224"
RESNET_BLOCKS = 6  # in the third stage of ResNet-50
GRID = 14  # the published positions are those of a 224 px image
VIT_NAMES = {
    "vit.embeddings.position_embeddings": "pos_embed",
    "vit.encoder.layer.": "blocks.",
    "vit.layernorm.": "norm.",
    "layernorm_before": "norm1",
    "layernorm_after": "norm2",
    "attention.output.dense": "attn.proj",
    "intermediate.dense": "mlp.fc1",
    "output.dense": "mlp.fc2",
}


def _as_timm_vit(state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """A ViT's tensors, named by timm or by Transformers, as `GridTransformer` holds them."""
    renamed = {}
    for name, tensor in state.items():
        for old, new in VIT_NAMES.items():
            name = name.replace(old, new)
        renamed[name] = tensor
    for name in [name for name in renamed if ".attention.attention.query." in name]:
        trio = [name.replace("query", part) for part in ("query", "key", "value")]
        joined = torch.cat([renamed.pop(part) for part in trio if part in renamed])
        renamed[name.replace("attention.attention.query", "attn.qkv")] = joined
    if "pos_embed" in renamed:
        renamed["pos_embed"] = renamed["pos_embed"][:, 1:]  # there is no class token here
    return renamed


def _resnet(in_channels: int, blocks: Sequence[int]) -> nn.ModuleDict:
    from timm.models.resnet import Bottleneck, ResNet

    full: Any = ResNet(Bottleneck, tuple(blocks), 0, in_channels, channels=(64, 128, 256))  # type: ignore[arg-type]
    names = ("conv1", "bn1", "act1", "maxpool", "layer1", "layer2", "layer3")
    return nn.ModuleDict({name: getattr(full, name) for name in names})


def _hybrid_resnet(in_channels: int, blocks: Sequence[int]) -> Any:
    from timm.layers import StdConv2dSame
    from timm.models.resnetv2 import ResNetV2

    standardized = partial(StdConv2dSame, eps=1e-8)
    return ResNetV2(
        list(blocks),
        num_classes=0,
        in_chans=in_channels,
        preact=False,
        stem_type="same",
        conv_layer=standardized,
    )


@MODELS.register_module()
class TransUNet(Network):
    """The defaults are R50-ViT-B/16: 105 M parameters. Positions are resampled to each image.

    Args:
        hybrid: True for the paper's ResNet, with group normalisation, and its weights, which were
            trained together with the ViT's. False for batch normalisation, and the separate weights
            of ResNet-50 and ViT-B/16; the blocks that ResNet-50 lacks start as the identity,
            and the patch embedding at random.
        blocks: Bottleneck blocks in the ResNet's three stages.
        width, depth, heads: The transformer's.
        widths: Channels of the decoder's entry and of its four levels.
        pretrained: Whether the encoder starts from ImageNet weights.
        weights: A local file of the ViT or the hybrid, in place of the download.
        resnet_weights: The same for the separate ResNet-50.
    """

    size_multiple = 16

    def __init__(
        self,
        in_channels: int,
        num_classes: int = 2,
        hybrid: bool = False,
        blocks: Sequence[int] = (3, 4, 9),
        width: int = 768,
        depth: int = 12,
        heads: int = 12,
        widths: Sequence[int] = (512, 256, 128, 64, 16),
        dropout: float = 0.1,
        max_tile: int = 640,
        pretrained: bool = True,
        weights: str | None = None,
        resnet_weights: str | None = None,
    ) -> None:
        super().__init__()
        if len(blocks) != 3 or len(widths) != 5:
            raise InputError("TransUNet: blocks must have three entries, and widths five")
        if hybrid and resnet_weights:
            raise InputError("TransUNet: the hybrid is one file, `weights`; drop resnet_weights")
        self.hybrid, self.max_tile = hybrid, max_tile
        self.pretrained, self.weights, self.resnet_weights = pretrained, weights, resnet_weights
        self.resnet: Any = (_hybrid_resnet if hybrid else _resnet)(in_channels, blocks)
        self.embed = nn.Conv2d(1024, width, 1)
        self.transformer = GridTransformer(width, depth, heads, GRID, dropout)
        self.narrow = conv(width, widths[0])
        self.decoder = Decoder(widths[0], (512, 256, 64), widths[1:])
        self.head = nn.Conv2d(widths[-1], num_classes, 3, padding=1)

    def load_pretrained(self) -> None:
        if not self.pretrained:
            return
        state, path = read_published(HYBRID if self.hybrid else VIT, self.weights)
        load_encoder(self.transformer, _as_timm_vit(state), path)
        if self.hybrid:
            embedding = nn.ModuleDict(dict(backbone=self.resnet, proj=self.embed))
            load_encoder(nn.ModuleDict(dict(patch_embed=embedding)), state, path)
        else:
            published = dict(self.resnet.items(), layer3=self.resnet.layer3[:RESNET_BLOCKS])
            state, path = read_published(RESNET, self.resnet_weights, "resnet_weights")
            load_encoder(nn.ModuleDict(published), state, path)

    def forward(self, x: Tensor) -> Tensor:
        layers = [*self.resnet.stem, *self.resnet.stages] if self.hybrid else self.resnet.values()
        *stem, pool, first, second, third = layers
        for layer in stem:
            x = layer(x)
        quarter = first(pool(x))
        eighth = second(quarter)
        deepest = self.narrow(self.transformer(self.embed(third(eighth))))
        return self.head(self.decoder(deepest, [eighth, quarter, x]))
