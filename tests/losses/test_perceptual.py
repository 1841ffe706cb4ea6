import pytest
import timm
import torch
from safetensors.torch import save_file

from curvtool.errors import InputError
from curvtool.losses.perceptual import PerceptualLoss, feature_distance


def started(**options):
    loss = PerceptualLoss("test_resnet", **options)
    loss.init_weights()
    return loss


def test_layers_count_equally_whatever_their_size():
    features = [torch.ones(100), torch.full((1,), 3.0)]
    assert feature_distance(features, [torch.zeros(100), torch.zeros(1)]) == 5


def test_only_the_prediction_learns_and_nothing_is_saved():
    loss = started(pretrained=False).train()
    prediction, target = (torch.rand(2, 3, 32, 32, requires_grad=True) for _ in range(2))
    assert loss(target, target) == 0
    loss(prediction, target).backward()
    assert prediction.grad.any() and target.grad is None
    assert not loss.state_dict()
    assert [feature.shape[2] for feature in loss._features(target)] == [8, 4, 4, 4]


def test_a_local_file_replaces_the_download(tmp_path):
    path, images = tmp_path / "model.safetensors", torch.rand(2, 1, 3, 32, 32)
    with pytest.raises(InputError, match=r"no such file.*huggingface.co/timm/test_resnet"):
        started(weights=str(path))
    state = timm.create_model("test_resnet").state_dict()
    save_file({name: torch.zeros_like(tensor) for name, tensor in state.items()}, path)
    assert started(weights=str(path))(*images) == 0 < started(pretrained=False)(*images)


def test_the_features_are_those_of_timms_own_network(tmp_path):
    network, image = timm.create_model("test_resnet"), torch.rand(2, 3, 32, 32)
    for name, tensor in network.state_dict().items():
        if "bn" in name and tensor.is_floating_point():
            tensor.uniform_(0.5, 1.5)
    save_file(network.state_dict(), tmp_path / "model.safetensors")
    first = started(weights=str(tmp_path / "model.safetensors"))._features(image)[0]
    mean, std = (
        torch.tensor(network.pretrained_cfg[key])[:, None, None] for key in ("mean", "std")
    )
    expected = network.eval().forward_intermediates((image - mean) / std, [1])[1][0]
    torch.testing.assert_close(first, expected, atol=1e-4, rtol=1e-4)


def test_an_unknown_network_is_refused_when_training_starts():
    loss = PerceptualLoss("resnet51x")
    with pytest.raises(InputError, match="resnet51x: timm has no such network"):
        loss.init_weights()


def test_in_bfloat16_the_loss_and_its_gradient_are_those_of_float32():
    loss, target = started(pretrained=False), torch.rand(2, 3, 32, 32)
    prediction, results = torch.rand(2, 3, 32, 32, requires_grad=True), []
    for is_mixed in (False, True):
        with torch.autocast("cpu", enabled=is_mixed):
            value = loss(prediction, target)
        results.append([value, *torch.autograd.grad(value, prediction)])
    (exact, slope), (rounded, rounded_slope) = results
    assert rounded.item() == pytest.approx(exact.item(), rel=0.03)
    assert torch.cosine_similarity(slope.flatten(), rounded_slope.flatten(), 0) > 0.95
