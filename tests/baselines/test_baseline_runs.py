import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from safetensors.torch import load_file

import curvtool
from curvtool.apis.train import make_plan
from curvtool.errors import InputError
from curvtool.pipeline import execute
from curvtool.pipeline.config import load_config
from tests.baselines.runs import STATEFUL, TINY, check_resuming, teacher_of, weights
from tests.toy import drawn

SCRIBBLE = [
    *("pce", "random_walker", "ustm", "scribble2label", "mumford_shah", "entropy_min"),
    *("dense_crf", "gated_crf", "active_contour", "dbdm", "tree_energy"),
]
NOISY = ["gce", "coteaching", "trinet", "clsls", "dast"]
ROOT = Path(__file__).parents[2]


def test_all_baselines_share_their_network_augmentation_and_schedule():
    def protocol(name):
        config = load_config(f"drive/{name}")
        del config["model"]["loss"], config["train_dataloader"]["dataset"]["sources"]
        shared = "model train_dataloader patch_pipeline optim_wrapper param_scheduler train_cfg"
        return [config[key] for key in shared.split()]

    first = protocol("pce")
    assert [name for name in SCRIBBLE + NOISY if protocol(name) != first] == []


def test_each_baseline_leaves_its_own_plain_segmentor_and_only_the_simulator_opens_masks(
    drive, tmp_path, monkeypatch
):
    opened, running, build = set(), [None], execute._build

    def watched(step, *arguments):
        running[0] = step.name
        was_built = build(step, *arguments)
        running[0] = None
        return was_built

    def listen(event, arguments):
        if running[0] and event == "open" and str(arguments[0]).startswith(str(drive)):
            opened.add(running[0])

    monkeypatch.setattr(execute, "_build", watched)
    sys.addaudithook(listen)
    # Four steps are too few to be as confident as Scribble2Label asks.
    more = dict(scribble2label={"method.confidence": 0.5}, clsls=teacher_of("clsls"))
    trained = {weights(name, tmp_path / name, more.get(name, {})) for name in SCRIBBLE + NOISY}
    assert opened == {"annotations"}
    assert len(trained) == 16
    described = {(tmp_path / name / "model/model.json").read_text() for name in SCRIBBLE + NOISY}
    assert [json.loads(text)["model"]["type"] for text in described] == ["Segmentor"]
    assert curvtool.load(tmp_path / "dast/model").predict(drawn()[0]).shape == (96, 88)


def test_a_teacher_and_a_resumed_student_agree_with_an_unbroken_run(drive, tmp_path):
    check_resuming("ustm", tmp_path)


def test_two_ranks_train_every_kind_of_baseline_and_resume_exactly(drive, tmp_path):
    result = subprocess.run(
        [sys.executable, "-m", "tests.baselines.runs", tmp_path],
        cwd=ROOT,
        env=os.environ | dict(CUDA_VISIBLE_DEVICES=""),
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert {path.parts[-4] for path in tmp_path.glob("*/resumed/model/model.json")} == {*STATEFUL}


def test_ctrl_c_leaves_a_partial_segmentor(drive, tmp_path, monkeypatch):
    monkeypatch.setenv("FAULT", "ctrl-c@2")
    with pytest.raises(KeyboardInterrupt, match="model so far"):
        weights("trinet", tmp_path, {"custom_hooks": [dict(type="Fault")]})
    assert curvtool.load(tmp_path / "model").partial


def test_a_baseline_starts_from_a_model_validates_and_takes_the_papers_augmentation(
    drive, tmp_path
):
    weights("pce", tmp_path / "first", {})
    settings = {
        "init_from": str(tmp_path / "first/model"),
        "optim_wrapper.optimizer.lr": 0,
        "val_dataloader": "@test_dataloader",
        "model.data_preprocessor.transforms": [dict(type="RotateFlip", prob=1)],
    }
    weights("scribble2label", tmp_path / "second", settings)
    first, second = (
        load_file(tmp_path / run / "model/weights.safetensors") for run in ("first", "second")
    )
    assert second["network.head.weight"].equal(first["network.head.weight"])
    assert "Iter(val)" in (tmp_path / "second/logs/segmenter.log").read_text()


def test_max_iters_scales_the_teacher_of_clsls_too(drive):
    steps = make_plan("drive/clsls", TINY).steps
    assert (steps["teacher"].stage.steps, steps["segmenter"].stage.steps) == (4, 4)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("dast", {"full_masks": 0}, "needs at least one image with a full mask"),
        ("dast", {"traced": ["25"]}, "and one with a skeleton"),
        ("gce", {"full_masks": 4}, "full_masks=4: must be a whole number from 0 to 3"),
        ("pce", {"full_masks": 1}, "nothing in this run reads 'full_masks'"),
        ("ustm", {"method.dekay": 0.9}, "did you mean decay"),
    ],
)
def test_an_impossible_setting_is_refused_before_any_stage(name, settings, message, drive):
    with pytest.raises(InputError, match=message):
        make_plan(f"drive/{name}", settings)
