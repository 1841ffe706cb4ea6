"""What can be known of GPUs without one."""

import copy
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

import curvtool
import curvtool.baselines
from curvtool.apis.train import make_plan
from curvtool.cli.main import main
from curvtool.engine import schedule
from curvtool.engine.norms import synchronized
from curvtool.engine.ranks import launched
from curvtool.errors import InputError
from curvtool.imaging.filling import texture_fill
from curvtool.models.batch_fill import batch_texture_fill
from curvtool.networks.blocks import resized
from curvtool.pipeline.forecast import say_duration
from curvtool.pipeline.stages import training
from curvtool.registry import MODELS
from curvtool.utils.device import DEVICE, to_numpy
from curvtool.utils.files import read_json
from tests.networks.test_contract import CONFIGS, every_network

ROOT = Path(__file__).parents[2]
UNET = dict(type="Segmentor", network=CONFIGS["UNet"])
GAN = dict(channels=3, width=4, blocks=1)
REGULARIZERS = ("Entropy", "MumfordShah", "ActiveContour", "DenseCRF", "GatedCRF")
AUGMENTATIONS = ("RotateFlip", "BezierIntensity", "ColourJitter", "Mottle")


def models(tmp_path):
    """TreeEnergy, PeerTeaching, DAST and SkeletonRecallLoss read values, which fakes lack."""
    for network in CONFIGS.values():
        yield dict(type="Segmentor", network=network)
    for name in ("Standardize", "LocalContrast", "Relief", "LIOT", "ODoS"):
        yield dict(UNET, preprocessor=dict(type=name))
    losses = ("DiceCrossEntropy", "ClDiceLoss", "GeneralizedCrossEntropy")
    yield dict(UNET, loss=[dict(type=name) for name in losses])
    transforms = [dict(type=name) for name in AUGMENTATIONS]
    yield dict(
        UNET, type="Guide", data_preprocessor=dict(type="BatchAugment", transforms=transforms)
    )
    for name in REGULARIZERS:
        options = dict(radius=1) if name == "GatedCRF" else {}
        yield dict(
            type="Regularized", segmentor=UNET, regularizer=dict(type=name, **options), factor=1
        )
    yield dict(type="USTM", segmentor=UNET, passes=1)
    yield dict(type="DBDM", segmentor=UNET)
    yield dict(type="Scribble2Label", segmentor=UNET, scribbles=str(tmp_path))
    yield dict(type="ContrastiveTranslator", layers=(0, 4), **GAN)
    yield dict(type="CycleTranslator", **GAN)
    yield dict(type="Inpainter", width=4, blocks=1, discriminator_width=4)


def test_models_and_their_losses_run_on_fake_cuda_tensors(tmp_path, monkeypatch):
    # USTM and DBDM each draw one number on the CPU, which would be fake too.
    rand = torch.rand
    monkeypatch.setattr(torch, "randint", lambda *_: 1)
    monkeypatch.setattr(torch, "rand", lambda *size, **on: rand(*size, **on) if size[0] else 0.5)
    for config in models(tmp_path):
        assert loss_on_fake_cuda(MODELS.build(copy.deepcopy(config))).is_cuda, config


def loss_on_fake_cuda(model):
    with FakeTensorMode(allow_non_fake_inputs=True), torch.no_grad():
        for layer in model.modules():
            for store in (layer._parameters, layer._buffers):
                for name, tensor in store.items():
                    if tensor is not None:
                        store[name] = torch.empty(tensor.shape, dtype=tensor.dtype, device="cuda")
        image, plane = (torch.rand(2, channels, 32, 32, device="cuda") for channels in (3, 1))
        kind = type(model).__name__
        if kind == "Inpainter":
            return model.discriminator(model(image, plane))[0]
        if "Translator" in kind:
            reals, fakes, losses = model.generator(torch.cat([image, plane], 1), image)
            return sum(losses.values()) + sum(model.discriminator(reals, fakes))
        batch = dict(image=image, label=plane, weight=plane)
        batch = getattr(model.data_preprocessor, "transforms", dict)(batch)
        return sum(
            model(**batch, **dict(trace=plane) if kind == "Guide" else {}, mode="loss").values()
        )


def test_resizing_keeps_half_precision_under_cudas_autocast():
    with FakeTensorMode():
        x = torch.rand(1, 2, 4, 4, device="cuda", dtype=torch.bfloat16)
        torch.set_autocast_enabled("cuda", True)
        try:
            plain = torch.nn.functional.interpolate(x, scale_factor=2, mode="bilinear")
            ours = resized(x, scale_factor=2, mode="bilinear")
        finally:
            torch.set_autocast_enabled("cuda", False)
    assert (plain.dtype, ours.dtype) == (torch.float32, torch.bfloat16)


@every_network
def test_a_network_gives_the_same_with_synchronised_normalisation(config):
    network, image = MODELS.build(dict(config, in_channels=3)).eval(), torch.randn(2, 3, 32, 32)
    converted = synchronized(copy.deepcopy(network)).eval()
    assert not any(isinstance(layer, torch.nn.BatchNorm2d) for layer in converted.modules())
    assert list(converted.state_dict()) == list(network.state_dict())
    torch.testing.assert_close(converted(image), network(image))


def test_a_gpu_fills_holes_as_the_cpu_does():
    image, hole = torch.rand(2, 3, 64, 32), torch.zeros(2, 1, 64, 32, dtype=torch.bool)
    hole[0, :, 10:40, 5:20], hole[1, :, 50:] = True, True
    pairs = zip(to_numpy(image), hole[:, 0].numpy(), strict=True)
    expected = [texture_fill(one, gap, ~gap) for one, gap in pairs]
    np.testing.assert_allclose(to_numpy(batch_texture_fill(image, hole)), expected, atol=1e-4)


def command(folder, monkeypatch, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def test_two_ranks_time_and_train_every_kind_of_model(drive, tmp_path, monkeypatch):
    command(tmp_path, monkeypatch, "scontrol", "echo 127.0.0.1")
    arguments = [sys.executable, "-m", "tests.engine.two_ranks", tmp_path]
    result = subprocess.run(arguments, cwd=ROOT, capture_output=True, text=True, timeout=400)
    assert result.returncode == 0, result.stdout + result.stderr
    assert len(list(tmp_path.glob("*/model/model.json"))) == 10
    assert read_json(tmp_path / "guide/model/model.json")["steps"] == 3


def test_the_slurm_script_asks_for_a_task_on_each_gpu(tmp_path, monkeypatch):
    command(tmp_path, monkeypatch, "srun", 'echo "$@"')
    monkeypatch.setenv("GPUS", "16")
    arguments = [ROOT / "tools/slurm_train.sh", "fast", "job", "drive/dast", "--no-test"]
    line = subprocess.check_output(arguments, text=True)
    assert "--ntasks 16 --ntasks-per-node 8 --gres gpu:8" in line
    assert line.endswith("tools/train.py drive/dast --no-test --launcher slurm\n")


def test_a_gpu_that_cannot_be_used_is_not_replaced_by_the_cpu(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv(DEVICE, "")
    assert main(["train", "drive/yolo_fast", "--device", "cuda"]) == 1
    assert "finds 0 usable GPU" in capsys.readouterr().err
    command(tmp_path, monkeypatch, "nvidia-smi", "exit 9")
    monkeypatch.setenv(DEVICE, "")
    monkeypatch.setenv("RANK", "0")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "99")
    with pytest.raises(InputError, match="can use no GPU"), launched("pytorch"):
        pass


def test_eight_ranks_give_the_translator_an_eighth_of_the_steps(drive, monkeypatch):
    monkeypatch.setattr(schedule, "get_world_size", lambda: 8)
    steps = make_plan("drive/yolo_coarse").steps
    stages = [steps[name].stage for name in ("translator", "segmenter")]
    assert [(s.loader["batch_size"], s.steps) for s in stages] == [(8, 3750), (16, 30_000)]


def test_a_script_without_a_guard_stops_in_a_spawned_worker(drive, tmp_path):
    script = tmp_path / "mine.py"
    script.write_text(f"import curvtool\ncurvtool.train('drive/yolo_fast', {str(tmp_path)!r})")
    with pytest.raises(InputError, match=r"mine\.py: put its training under"):
        runpy.run_path(str(script), run_name="__mp_main__")


def test_a_run_first_names_its_device_and_stages(drive, tmp_path, capsys):
    (drive / "training/images/25_training.tif").write_bytes(b"II*\0")
    with pytest.raises(InputError):
        curvtool.train("drive/unet_supervised", tmp_path)
    assert re.match(r"Device: cpu \(.*\)\nStages: segmenter\n", capsys.readouterr().out)


def test_a_cpu_is_told_the_scale_that_it_can_finish(drive, monkeypatch, capsys):
    monkeypatch.setattr(
        training, "training_seconds", lambda steps, side, **_: steps * side**2 / 1e5
    )
    say_duration(make_plan("drive/yolo_coarse"))
    ((scale, promised),) = re.findall(r"scale=(\S+) it takes about (.*)", capsys.readouterr().out)
    say_duration(make_plan("drive/yolo_coarse", {"scale": float(scale)}))
    assert capsys.readouterr().out == f"Expected training time: about {promised}\n"
