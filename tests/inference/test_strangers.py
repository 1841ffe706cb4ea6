"""A model folder or a weights file may come from anyone. tests/test_faults.py caps their memory."""

import json
import os
import shutil
import socket
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import curvtool
from curvtool.errors import InputError
from curvtool.inference.store import FORMAT_VERSION, save_model
from curvtool.networks.base import Network
from curvtool.networks.weights import read_lama, read_tensors
from curvtool.registry import MODELS
from curvtool.utils.files import digest
from tests.toy import drawn

FORMAT_1 = Path(__file__).parent / "format_1"


@pytest.fixture
def model(tmp_path):
    return Path(shutil.copytree(FORMAT_1, tmp_path / "model"))


def edit(model, **changes):
    description = json.loads((model / "model.json").read_text())
    description["model"] |= changes
    (model / "model.json").write_text(json.dumps(description))
    return model


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """The files under `tmp_path` that Python opens. Any use of the network fails the test."""
    paths, listening = [], [True]

    def listen(event, arguments):
        if listening and event == "open" and str(arguments[0]).startswith(str(tmp_path)):
            paths.append(Path(arguments[0]).name)

    sys.addaudithook(listen)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("it went online"))
    yield paths
    listening.clear()


def test_the_pinned_model_is_unchanged_and_new_models_are_saved_in_its_format(tmp_path):
    assert digest(FORMAT_1 / "weights.safetensors").startswith("78e734fa37d3252d")
    assert digest(FORMAT_1 / "model.json").startswith("0282b95e59a0d56d")
    pinned = json.loads((FORMAT_1 / "model.json").read_text())
    save_model(MODELS.build(pinned["model"]), tmp_path)
    saved = json.loads((tmp_path / "model.json").read_text())
    assert saved["format_version"] == FORMAT_VERSION
    assert pinned["model"].items() <= saved["model"].items()


def test_the_pinned_model_gives_the_probabilities_that_it_always_gave():
    probability = curvtool.load(FORMAT_1, "cpu", float32=True).probability(drawn(seed=9)[0])
    pinned = [0.04, 0.96, 0.99, 0.95, 0.03]
    assert probability[40, 15:20].tolist() == pytest.approx(pinned, abs=0.006)


def test_a_newer_format_is_refused_whatever_else_has_changed(model):
    (model / "model.json").write_text(json.dumps(dict(format_version=FORMAT_VERSION + 1, parts=[])))
    (model / "weights.safetensors").unlink()
    with pytest.raises(InputError, match="upgrade curvtool"):
        curvtool.load(model)


@pytest.mark.parametrize(
    "changes",
    [
        dict(_scope_="this"),
        dict(network=dict(type="this.s")),
        dict(network=dict(type="UNet", _scope_="this")),
        dict(data_preprocessor=dict(type="BatchAugment", transforms=[dict(type="this.s")])),
    ],
)
def test_a_description_imports_nothing(model, changes):
    with pytest.raises(InputError, match="not registered"):
        curvtool.load(edit(model, **changes))
    assert "this" not in sys.modules


def test_a_description_cannot_have_another_file_read(model, tmp_path, opened):
    torch.save({"private": torch.ones(1)}, tmp_path / "private.pt")
    inpainter = dict(type="Inpainter", weights=str(tmp_path / "private.pt"))
    for config in (inpainter, dict(type="Segmentor", network=dict(type="UNet"), loss=[inpainter])):
        (model / "model.json").write_text(json.dumps(dict(format_version=1, model=config)))
        opened.clear()
        with pytest.raises(InputError, match="names another file"):
            curvtool.load(model)
        assert "private.pt" not in opened and "model.json" in opened


@pytest.mark.parametrize("weights", [None, "private.pt"])
def test_loading_a_pretrained_network_fetches_nothing(weights, tmp_path, opened):
    encoder = "test_efficientnet.r160_in1k"
    network = dict(type="EfficientUNet", encoder=encoder, widths=[4] * 5, pretrained=True)
    network["weights"] = weights and str(tmp_path / weights)
    save_model(MODELS.build(dict(type="Segmentor", network=network)), tmp_path)
    (tmp_path / "private.pt").touch()
    opened.clear()
    assert curvtool.load(tmp_path).predict(drawn()[0]).shape == (96, 88)
    assert set(opened) == {"model.json"}
    for source in ("hf-hub:someone/something", f"local-dir:{tmp_path}"):
        with pytest.raises(InputError, match="no such encoder"):
            curvtool.load(edit(tmp_path, network=dict(network, encoder=source)))


@pytest.mark.parametrize(
    "text",
    [b"", b"[]", b"[" * 100_000, b"private \xff", b'{"format_version": "1"}', b" " * 2_000_000],
    ids=range(6),
)
def test_a_damaged_description_gets_one_line_that_quotes_none_of_it(model, text):
    (model / "model.json").write_bytes(text)
    with pytest.raises(InputError, match=r"model\.json: is (damaged|too large)") as refusal:
        curvtool.load(model)
    assert "private" not in str(refusal.value).removeprefix(str(model))


@pytest.mark.parametrize(
    "changes",
    [
        dict(network=dict(widths=[4, 8])),
        dict(network=dict(type="UNet", widths=[])),
        dict(network=dict(type="UNet", widths=[-4, 8])),
        dict(network=dict(type="Standardize")),
        dict(threshold="half"),
        dict(flips="false"),
        dict(zoom=float("nan")),
    ],
)
def test_senseless_settings_are_refused_on_loading(model, changes):
    with pytest.raises(InputError, match=r"model\.json: cannot be loaded"):
        curvtool.load(edit(model, **changes))


@pytest.mark.parametrize("kind", ["cut", "pickle", "pipe"])
def test_weights_that_are_no_safetensors_file_are_refused(model, kind):
    weights = model / "weights.safetensors"
    content = weights.read_bytes()
    weights.unlink()
    if kind == "cut":
        weights.write_bytes(content[:-10])
    elif kind == "pickle":
        torch.save({"weight": torch.ones(1)}, weights)
    else:
        os.mkfifo(weights)
    with pytest.raises(InputError, match=r"weights\.safetensors"):
        curvtool.load(model)


def test_a_plugins_network_may_compute_while_it_is_built(tmp_path, monkeypatch):
    class Computing(Network):
        def __init__(self, in_channels):
            super().__init__()
            self.head = nn.Conv2d(in_channels, int(torch.ones(2).sum().item()), 1)

        def forward(self, x):
            return self.head(x)

    monkeypatch.setitem(MODELS.module_dict, "Computing", Computing)
    save_model(MODELS.build(dict(type="Segmentor", network=dict(type="Computing"))), tmp_path)
    assert np.isfinite(curvtool.load(tmp_path).probability(drawn()[0])).all()


def test_a_checkpoint_in_torchs_older_format_calls_nothing(tmp_path):
    class Folder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "called"),)

    torch.save({"a": Folder()}, tmp_path / "old.pt", _use_new_zipfile_serialization=False)
    with pytest.raises(InputError, match="without running its code"):
        read_tensors(tmp_path / "old.pt", "")
    assert not (tmp_path / "called").exists()


def test_a_small_checkpoint_cannot_unpack_to_a_large_one(tmp_path):
    torch.save({"a": torch.zeros(1).expand(10**5, 3, 100, 100)}, tmp_path / "view.pt")
    torch.save({"a": torch.zeros(10**6)}, tmp_path / "plain.pt")
    with (
        zipfile.ZipFile(tmp_path / "plain.pt") as plain,
        zipfile.ZipFile(tmp_path / "packed.pt", "w", zipfile.ZIP_DEFLATED) as packed,
    ):
        for name in plain.namelist():
            packed.writestr(name, plain.read(name))
    for name in ("view.pt", "packed.pt"):
        with pytest.raises(InputError, match=f"{name}: would unpack to"):
            read_tensors(tmp_path / name, "")

    names = ["model.1.ffc.convl2l.weight", *(f"model.{n}.conv1.a" for n in range(5, 5000))]
    torch.save(dict.fromkeys(names, torch.ones(1)), tmp_path / "lama.pt")
    with pytest.raises(InputError, match="names 4995 blocks"):
        read_lama(tmp_path / "lama.pt")
