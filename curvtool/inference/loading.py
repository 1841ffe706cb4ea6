"""Opening a model by its name or folder."""

import torch

from curvtool.inference import store
from curvtool.inference.general import GeneralPredictor
from curvtool.inference.predictor import Predictor
from curvtool.utils.device import default_device
from curvtool.utils.files import PathLike
from curvtool.utils.shipped import model_folder


def load(path: PathLike, device: str | None = None, float32: bool = False) -> Predictor:
    """Open a model folder, or "general" for the model that comes with curvtool.

    It runs on a GPU if there is one, and in bfloat16 where the processor has it, unless `float32`
    is set.

    >>> curvtool.load("general").segment("image.png").notes
    ('dark curves, at a zoom of 1',)
    """
    folder = model_folder(path)
    is_general = store.read_description(folder)["model"]["type"] == "General"
    kind = GeneralPredictor if is_general else Predictor
    return kind(folder, torch.device(device) if device else default_device(), float32)
