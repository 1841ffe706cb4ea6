"""The trainable segmenter: preprocessor, padding, network and loss."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from curvtool.errors import InputError
from curvtool.inference.adjust import sensitized, widened, without_specks
from curvtool.inference.contract import Predictable
from curvtool.inference.tiling import mean_probability, predict_probability
from curvtool.registry import MODELS


@MODELS.register_module()
class Segmentor(Predictable):
    """Maps batch x `channels` x H x W images of any size to foreground logits.

    Args:
        zoom: images are resized by this factor before prediction. Training data must already be.
        threshold: the probability above which a pixel is foreground.
        flips: whether prediction always averages over four mirror images of the padded input.
        width_scale: how many times as wide as the network's the predicted curves are.
        sensitivity: a factor on each predicted curve's odds, which leaves its width alone.
        specks: whether prediction keeps finds of a few pixels that are far from any other.
        loss: one loss or a list, which is summed. A deeply supervised network's outputs all count.
        source_weights: a weight for each source of the batch, whose losses are then computed apart
            (equation 11 of YoloCurvSeg). By default the batch has one loss.
    """

    #: How many more planes the network sees than the preprocessor makes.
    extra_channels = 0
    #: Whether `test_step` averages over four mirror images.
    test_flips = False

    def __init__(
        self,
        network: dict,
        channels: int = 3,
        preprocessor: dict | None = None,
        loss: dict | Sequence[dict] | None = None,
        source_weights: Sequence[float] | None = None,
        zoom: float = 1.0,
        threshold: float = 0.5,
        data_preprocessor: dict | None = None,
        flips: bool = False,
        width_scale: float = 1.0,
        sensitivity: float = 1.0,
        specks: bool = True,
    ) -> None:
        super().__init__(data_preprocessor and MODELS.build(data_preprocessor))
        if not 0 < zoom <= 8 or channels not in (1, 3):
            raise InputError(f"zoom={zoom}, channels={channels}: need above 0 and to 8; 1 or 3")
        if not isinstance(flips, bool):
            raise InputError(f"flips={flips!r}: must be true or false, without quotes")
        if not (0 < width_scale < math.inf and 0 < sensitivity < math.inf):
            raise InputError(
                f"width_scale={width_scale}, sensitivity={sensitivity}: must be above 0"
            )
        self.width_scale, self.sensitivity, self.specks = width_scale, sensitivity, specks
        preprocessor = preprocessor or dict(type="Standardize")
        self.preprocessor = MODELS.build(preprocessor, default_args=dict(in_channels=channels))
        features = dict(in_channels=self.preprocessor.out_channels + self.extra_channels)
        self.network = MODELS.build(network, default_args=features)
        losses = [loss] if isinstance(loss, dict) else loss or [dict(type="DiceCrossEntropy")]
        self.losses = nn.ModuleList(MODELS.build(config) for config in losses)
        self.channels, self.zoom, self.threshold = channels, zoom, threshold
        self.source_weights, self.flips = source_weights, flips
        # 8 is the cell of LocalContrast.
        self.size_multiple = math.lcm(8, self.network.size_multiple)
        self._portable = dict(network=network, channels=channels, preprocessor=preprocessor)

    def portable_config(self) -> dict:
        """The constructor's arguments that prediction needs."""
        switches = (dict(flips=True) if self.flips else {}) | (
            {} if self.specks else dict(specks=False)
        )
        changed = {name: value for name, value in self.prediction_settings().items() if value != 1}
        return dict(self._portable, zoom=self.zoom, threshold=self.threshold, **switches) | changed

    def init_weights(self) -> None:
        # Not BaseModule's, which would initialise pretrained children afresh.
        self.network.load_pretrained()

    def features(self, image: Tensor) -> Tensor:
        return self.preprocessor(image)

    def all_logits(self, image: Tensor) -> list[Tensor]:
        """Each output of the network as batch x 1 x H x W float32, the final one last."""
        height, width = image.shape[-2:]
        padding = (0, -width % self.size_multiple, 0, -height % self.size_multiple)
        with torch.autocast(image.device.type, enabled=False):
            image = F.pad(image, padding, mode="replicate")
        if self.flips and not self.training:
            mean = mean_probability(lambda one: self._padded_logits(one)[-1], image, flips=True)
            logits = [mean.logit(1e-6)]
        else:
            logits = self._padded_logits(image)
        return [output[..., :height, :width] for output in logits]

    def _padded_logits(self, image: Tensor) -> list[Tensor]:
        with torch.no_grad(), torch.autocast(image.device.type, enabled=False):
            features = self.features(image)
        outputs = self.network(features.contiguous(memory_format=torch.channels_last))
        outputs = [outputs] if isinstance(outputs, Tensor) else outputs
        return [output[:, 1:2].float() - output[:, :1].float() for output in outputs]

    def forward(  # type: ignore[override]
        self,
        image: Tensor,
        label: Tensor | None = None,
        weight: Tensor | None = None,
        source: Tensor | None = None,
        mode: str = "tensor",
        **other_entries: Tensor,
    ) -> Tensor | dict[str, Tensor]:
        if mode not in ("tensor", "loss"):
            raise ValueError(f"mode={mode!r}: must be 'tensor' or 'loss'")
        outputs = self.all_logits(image)
        if mode != "loss":
            return self._adjusted(outputs[-1])
        weight = torch.ones_like(outputs[-1]) if weight is None else weight
        groups = [(1.0, weight)]
        if self.source_weights is not None and source is not None:
            groups = [
                (factor, weight * (source == index).view(-1, 1, 1, 1))
                for index, factor in enumerate(self.source_weights)
            ]
        with torch.autocast(image.device.type, enabled=False):
            terms = [
                factor * loss(logits, label, pixels)
                for factor, pixels in groups
                for loss in self.losses
                for logits in outputs
            ]
        return dict(loss_seg=torch.stack(terms).sum() / len(outputs))

    def _adjusted(self, logits: Tensor) -> Tensor:
        if self.training or (self.specks and self.width_scale == self.sensitivity == 1):
            return logits
        with torch.autocast(logits.device.type, enabled=False):
            probability = sensitized(logits.sigmoid(), self.sensitivity)
            probability = probability if self.specks else without_specks(probability)
            return widened(probability, self.width_scale).logit(1e-6)

    def test_step(self, data: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
        """Each whole-image sample, with its `probability` and `prediction` added."""
        probabilities = [
            predict_probability(self, self.read(item["image"]), self.test_flips) for item in data
        ]
        return [
            dict(item, probability=probability, prediction=probability > self.threshold)
            for item, probability in zip(data, probabilities, strict=True)
        ]

    val_step = test_step
