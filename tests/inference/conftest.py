import pytest
import torch

import curvtool
from curvtool.inference.store import save_model
from curvtool.models.segmentor import Segmentor
from tests.toy import network_of_curves


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    """A model of bright curves, with the depth and the preprocessor of those that `fit` makes."""
    torch.manual_seed(0)
    network = dict(type="UNet", widths=(8, 8, 8), dropout=(), fold=2)
    model = Segmentor(network, 1, dict(type="Relief"))
    scenes = [network_of_curves(seed, (64, 64)) for seed in range(16)]
    images = torch.stack([torch.tensor(pixels[..., 0]) / 255 for pixels, _ in scenes])[:, None]
    labels = torch.stack([torch.tensor(mask).float() for _, mask in scenes])[:, None]
    optimizer = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(120):
        batch = torch.randint(len(scenes), (4,))
        optimizer.zero_grad()
        model(images[batch], labels[batch], mode="loss")["loss_seg"].backward()
        optimizer.step()
    folder = tmp_path_factory.mktemp("model")
    save_model(model, folder)
    return folder


@pytest.fixture(scope="session")
def predictor(model_folder):
    return curvtool.load(model_folder, "cpu")
