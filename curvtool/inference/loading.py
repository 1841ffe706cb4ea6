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

    >>> from skimage import data
    >>> found = load("general").segment(data.retina()[::2, ::2])
    >>> found.mask.shape, found.notes[0][:11]
    ((706, 706), 'dark curves')
    """
    folder = model_folder(path)
    is_general = store.read_description(folder)["model"]["type"] == "General"
    kind = GeneralPredictor if is_general else Predictor
    return kind(folder, torch.device(device) if device else default_device(), float32)
