import torch

from curvtool.networks.patchgan import PatchDiscriminator


def test_each_logit_judges_a_patch_of_70_pixels():
    image = torch.rand(1, 1, 128, 128, requires_grad=True)
    logits, features = PatchDiscriminator(1, width=4).eval()(image)
    assert logits.shape == (1, 1, 14, 14)
    assert [feature.shape[1] for feature in features] == [4, 8, 16, 32]
    logits[0, 0, 7, 7].backward()
    assert image.grad[0, 0].any(0).sum() == 70
