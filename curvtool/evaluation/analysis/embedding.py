"""One feature vector for each image, from pytorch-fid's Inception or a timm network."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from pytorch_fid import inception
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.transforms import Normalize

from curvtool.errors import InputError
from curvtool.evaluation.analysis.material import Arrays
from curvtool.imaging.images import to_channels
from curvtool.networks.weights import frozen_timm, read_tensors
from curvtool.utils.device import default_device, to_tensor

INCEPTION = "inception"
SOURCE = (
    f"download {inception.FID_WEIGHTS_URL} and give it as weights, "
    "or name a timm network, such as resnet50.a1_in1k"
)
BATCH = 16


def _inception(weights: Path | None) -> nn.Module:
    if weights is None:
        try:
            return inception.InceptionV3()
        except (OSError, RuntimeError) as error:
            raise InputError(f"cannot fetch Inception's weights ({error}); {SOURCE}") from error
    state = read_tensors(weights, SOURCE)
    # pytorch-fid has no argument for a file: its constructor always calls the downloader.
    with patch.object(inception, "load_state_dict_from_url", return_value=state):
        try:
            return inception.InceptionV3()
        except RuntimeError as error:
            raise InputError(f"{weights}: is not pytorch-fid's Inception; {SOURCE}") from error


class Embedder:
    """The pooled features of `network`, with its published weights or those of a local file."""

    def __init__(self, network: str = INCEPTION, weights: Path | None = None) -> None:
        self.device = default_device()
        self.is_inception = network == INCEPTION
        if self.is_inception:
            self.distance_name = "FID"
            self.size = (299, 299)
            model = _inception(weights)
        else:
            self.distance_name = f"Fréchet distance ({network})"
            backbone = frozen_timm(network, weights)
            backbone.reset_classifier(0)
            settings = backbone.pretrained_cfg
            self.size = settings["input_size"][1:]
            model = nn.Sequential(Normalize(settings["mean"], settings["std"]), backbone)
        self.model = model.eval().to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def _prepare(self, array: np.ndarray) -> Tensor:
        image = to_channels(np.atleast_3d(array).astype(np.float32), 3)
        tensor = to_tensor(image[None], self.device)
        # pytorch-fid's own resizing, which published figures depend on, does not anti-alias.
        return F.interpolate(tensor, self.size, mode="bilinear", antialias=not self.is_inception)

    @torch.inference_mode()
    def __call__(self, arrays: Arrays) -> np.ndarray:
        """Images, or masks as white on black, to an array of count x features."""
        features = []
        for start in range(0, len(arrays), BATCH):
            indices = range(start, min(start + BATCH, len(arrays)))
            output = self.model(torch.cat([self._prepare(arrays[index]) for index in indices]))
            features.append((output[0] if self.is_inception else output).flatten(1).cpu())
        return torch.cat(features).numpy()
