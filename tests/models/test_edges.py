import numpy as np
import pytest
import torch
from torch.nn import functional as F

from curvtool import load
from curvtool.errors import InputError
from curvtool.imaging.geometry import blur
from curvtool.inference.store import save_model
from curvtool.models.edges import levelled
from curvtool.models.segmentor import Segmentor

NETWORK = dict(type="UNet", widths=(4, 8))


def two_bars():
    """A bright and a dim one of one width, and logits that find both at half their height."""
    shape = np.zeros((40, 60), np.float32)
    shape[:, 10:16] = shape[:, 40:46] = 1
    shape = torch.from_numpy(blur(shape, 2))[None, None]
    return 4 * (shape - 0.5), shape * torch.where(torch.arange(60) < 30, 0.9, 0.4)


def test_the_brighter_curve_widens_and_the_dimmer_one_thins():
    logits, image = two_bars()
    before, after = logits[0, 0, 20] > 0, levelled(logits, image, 5)[0, 0, 20] > 0
    assert after[:30].sum() > before[:30].sum() == before[30:].sum() >= after[30:].sum() > 0


def test_exposure_changes_nothing():
    logits, image = two_bars()
    assert torch.allclose(levelled(logits, image / 8, 5), levelled(logits, image, 5), atol=1e-4)


def test_empty_ground_around_the_curves_changes_nothing():
    logits, image = two_bars()
    wide = levelled(F.pad(logits, (0, 9000), value=-6), F.pad(image, (0, 9000)), 5)
    assert torch.allclose(wide[..., :55], levelled(logits, image, 5)[..., :55], atol=1e-3)


def test_a_black_image_stays_empty():
    assert (levelled(torch.full((1, 1, 8, 8), -5.0), torch.zeros(1, 1, 8, 8), 5) < -4).all()


def test_a_saved_model_levels_its_predictions_but_not_its_training(tmp_path):
    image = two_bars()[1]
    plain, level = (Segmentor(dict(NETWORK, dropout=()), 1, level_edges=s) for s in (0, 5))
    level.load_state_dict(plain.state_dict())
    assert torch.equal(plain(image), level(image))
    results = []
    for name, model in dict(plain=plain, level=level).items():
        save_model(model, tmp_path / name)
        results.append(load(tmp_path / name).probability(image[0, 0].numpy()))
    assert results[1][20, 13] > results[0][20, 13] + 0.2


@pytest.mark.parametrize("strength", [-1, float("nan"), float("inf")])
def test_a_senseless_strength_is_refused(strength):
    with pytest.raises(InputError, match="level_edges"):
        Segmentor(NETWORK, level_edges=strength)
