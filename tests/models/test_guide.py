import numpy as np
import torch
from skimage.morphology import skeletonize

from curvtool.datasets.transforms import DrawTrace
from curvtool.models.guide import Guide
from tests.toy import dice, drawn


def test_a_guide_learns_to_draw_the_curves_that_are_traced_and_no_others():
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    network = dict(type="UNet", widths=(8, 8), dropout=())
    guide = Guide(network, channels=1, preprocessor=dict(type="LocalContrast"))
    optimizer = torch.optim.Adam(guide.parameters(), 0.02)
    for step in range(80):
        image, mask = drawn(step, (48, 88), channels=1)
        wanted = mask & (np.arange(88) // 30 != rng.integers(3))
        sample = DrawTrace().transform(dict(image=image[..., 0], label=wanted * 1.0, rng=rng))
        batch = {k: torch.tensor(sample[k])[None, None].float() for k in sample.keys() - {"rng"}}
        optimizer.zero_grad()
        guide(**batch, mode="loss")["loss_seg"].backward()
        optimizer.step()

    image, mask = drawn(999, (75, 88), channels=1)
    wanted = mask & (np.arange(88) < 60)
    found = guide.eval().draw(image, np.roll(skeletonize(wanted), 1, axis=1)) > 0.5
    assert dice(found, wanted) > 0.85
    assert found[mask & ~wanted].mean() < 0.1
