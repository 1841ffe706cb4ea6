"""A stage's key follows the modules that the stage can reach, and no others."""

import importlib
import sys

import pytest

from curvtool.apis.train import make_plan
from curvtool.pipeline import code
from curvtool.registry import BACKGROUNDS, CURVES, MODELS

FILES = {
    "my_plugin.py": '''
import numpy as np
import my_tools.noise
from curvtool.registry import BACKGROUNDS, CURVES
from my_tools import shades
from my_tools.base import Base

LEVEL = 0.5

@BACKGROUNDS.register_module(force=True)
class Flat(Base):
    """Grey."""

    def __call__(self, image, skeleton):
        from my_tools.late import late
        return np.full_like(image, LEVEL) * shades.dim() + my_tools.noise.amount() + late()

@CURVES.register_module(force=True)
class Lines:
    count = 8

if __name__ == "__main__":
    print("a script")
''',
    "my_tools/__init__.py": "",
    "my_tools/base.py": "from .shades import TABLE\nclass Base:\n    table = TABLE\n",
    "my_tools/spare.py": "SPARE = 1\n",
    "my_tools/shades.py": "TABLE = {}\nTABLE.update(a=1)\ndef dim():\n    return 0.9\n",
    "my_tools/noise.py": "def amount():\n    return 0.01\n",
    "my_tools/late.py": "raise ImportError('an extra')\ndef late():\n    return 7\n",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Writes the plugin with one edit, and imports it as a new process would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "my_tools").mkdir()

    def forget():
        for name in [name for name in sys.modules if name.startswith(("my_plugin", "my_tools"))]:
            del sys.modules[name]

    def load(old="", new=""):
        assert not old or sum(text.count(old) for text in FILES.values()) == 1
        for name, text in FILES.items():
            (tmp_path / name).write_text(text.replace(old, new))
        forget()
        importlib.invalidate_caches()
        return importlib.import_module("my_plugin")

    yield load
    forget()
    del BACKGROUNDS.module_dict["Flat"], CURVES.module_dict["Lines"]


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("full_like", "ones_like", True),
        ("LEVEL = 0.5", "LEVEL = 0.6", True),
        ("return 0.9", "return 0.8", True),
        ("return 0.01", "return 0.02", True),
        ("return 7", "return 8", True),
        ("table = TABLE", "table = [TABLE]", True),
        ("a=1", "a=2", True),
        ('"""Grey."""', '"""Grey."""  # a comment\n', False),
        ("SPARE = 1", "SPARE = 2", False),
        ("a script", "another script", False),
    ],
)
def test_an_edit_counts_if_the_component_can_reach_it(load, old, new, counts):
    assert (code.fingerprint(load().Flat) != code.fingerprint(load(old, new).Flat)) == counts


def test_editing_a_plugin_rebuilds_its_stage_and_those_after_it(load, drive):
    def keys():
        plan = make_plan("drive/yolo_coarse", {"background.type": "Flat"})
        return {name: step.folder.name for name, step in plan.steps.items()}

    load()
    before = keys()
    load("LEVEL = 0.5", "LEVEL = 0.6")
    kept = {name for name, key in keys().items() if key == before[name]}
    assert {"skeletons", "curves"} <= kept
    assert not kept & {"backgrounds", "synthetic", "segmenter"}


def test_a_component_that_another_names_in_its_code_counts(monkeypatch):
    def of_segmentor(old, new):
        read = code._read
        with monkeypatch.context() as edited:
            edited.setattr(code, "_read", lambda text, parent: read(text.replace(old, new), parent))
            return code.fingerprint.__wrapped__(MODELS.get("Segmentor"))

    before = code.fingerprint(MODELS.get("Segmentor"))
    assert of_segmentor(b"class Standardize(", b"@edited\nclass Standardize(") != before
    assert of_segmentor(b"class UNet(", b"@edited\nclass UNet(") == before


def test_a_class_from_a_notebook_is_keyed_by_what_it_runs():
    def defined(level):
        cell = dict(__name__="a_notebook")
        exec(f"class Flat:\n    def __call__(self, image):\n        return image * {level}", cell)
        return code.fingerprint(cell["Flat"])

    assert defined(1) == defined(1) != defined(2)
