import logging
import os
import re
import shutil

import pytest
import torch
from mmengine.logging import MMLogger
from mmengine.registry import DefaultScope

import curvtool
import tests.faults
from curvtool.apis.train import make_plan
from curvtool.datasets.patches import Patches
from curvtool.errors import InputError, TrainingError
from curvtool.evaluation.scores import score
from curvtool.imaging.images import write_image
from curvtool.utils.files import read_json
from tests.toy import FAST, drawn

SETTINGS = {
    "train_cfg.max_iters": 6,
    "train_dataloader.dataset.size": 32,
    "model.network.widths": [4, 8],
    "train_dataloader.batch_size": 2,
    "model.network.dropout": [0.2],
    "segmenter.checkpoint_seconds": 0,
    "custom_hooks": [dict(type="Fault")],
}


def train(folder, settings=(), **more):
    settings = SETTINGS | dict(settings)
    model = curvtool.train("drive/unet_supervised", folder, settings, test=False, **more)
    return (model / "weights.safetensors").read_bytes()


def steps_seen(folder, stage="segmenter"):
    return [
        int(n) for n in re.findall(r"saw step (\d+)", (folder / f"logs/{stage}.log").read_text())
    ]


@pytest.fixture
def unbroken(drive, tmp_path, monkeypatch):
    with monkeypatch.context() as other:
        other.setenv("CURVTOOL_CACHE", str(tmp_path / "other cache"))
        return train(tmp_path / "unbroken")


def test_a_stopped_run_resumes_at_its_step_and_ends_with_the_same_weights(
    unbroken, tmp_path, monkeypatch
):
    monkeypatch.setenv("FAULT", "stop@4")
    with pytest.raises(OSError, match="power"):
        train(tmp_path / "first")
    monkeypatch.delenv("FAULT")
    assert train(tmp_path / "second") == unbroken
    assert steps_seen(tmp_path / "second") == [4, 5, 6]


def test_a_runs_log_has_no_warning_and_takes_no_lines_afterwards(drive, tmp_path):
    train(tmp_path / "run")
    assert "WARNING" not in (tmp_path / "run/logs/segmenter.log").read_text()
    shutil.rmtree(tmp_path / "run")
    MMLogger.get_current_instance().warning("from other code")
    assert not (tmp_path / "run").exists()


def test_ctrl_c_leaves_a_partial_model_that_is_not_cached(unbroken, tmp_path, monkeypatch, cache):
    monkeypatch.setenv("FAULT", "ctrl-c@3")
    with pytest.raises(KeyboardInterrupt, match="model so far"):
        train(tmp_path / "run")
    model = curvtool.load(tmp_path / "run/model")
    assert model.partial
    assert model.predict(drawn()[0]).shape == (96, 88)
    assert [path.suffix for path in cache.glob("Train*")] == [".partial"]

    monkeypatch.delenv("FAULT")
    assert train(tmp_path / "run") == unbroken
    assert not curvtool.load(tmp_path / "run/model").partial


def test_ctrl_c_in_the_guide_leaves_no_model_since_a_guide_cannot_predict(
    drive, tmp_path, monkeypatch, cache
):
    monkeypatch.setenv("FAULT", "ctrl-c@1")
    settings = FAST | {"guide.custom_hooks": [dict(type="Fault")]}
    with pytest.raises(KeyboardInterrupt):
        curvtool.train("drive/yolo_fast", tmp_path / "run", settings, test=False)
    assert not (tmp_path / "run/model").exists()
    [guide] = cache.glob("Train*/interrupted")
    with pytest.raises(InputError, match="Guide, not a segmenter"):
        curvtool.load(guide)


def test_testing_with_flips_scores_what_predicting_with_them_gives(drive, tmp_path):
    train(tmp_path)
    plain, flipped = (
        curvtool.test("drive/unet_supervised", work_dir=tmp_path, flips=flips)["images"]
        for flips in (False, True)
    )
    name = min(plain)
    probability = curvtool.load(tmp_path / "model").probability(
        drive / "test/images/01_test.tif", flips=True
    )
    expected = score(probability > 0.5, drawn(1)[1], probability=probability)["auc"]
    assert flipped[name]["auc"] == pytest.approx(expected, abs=1e-6)
    assert plain[name]["auc"] != pytest.approx(expected, abs=1e-3)
    assert read_json(tmp_path / "test_results/scores.json")["images"] == plain


def test_a_nan_loss_names_its_step_and_keeps_the_last_good_checkpoint(
    unbroken, tmp_path, monkeypatch
):
    monkeypatch.setenv("FAULT", "nan@5")
    with pytest.raises(TrainingError, match="not finite at step 5; the last good checkpoint"):
        train(tmp_path / "run")
    monkeypatch.delenv("FAULT")
    assert train(tmp_path / "run") == unbroken


def test_a_stage_that_was_trained_but_not_published_is_not_trained_again(drive, tmp_path, cache):
    first = train(tmp_path / "first")
    [stage] = cache.glob("Train-*")
    stage.rename(stage.with_suffix(".partial"))
    assert train(tmp_path / "second") == first
    assert not (tmp_path / "second/logs/segmenter.log").exists()


def test_a_damaged_checkpoint_is_named(drive, tmp_path, monkeypatch, cache):
    monkeypatch.setenv("FAULT", "stop@4")
    with pytest.raises(OSError, match="power"):
        train(tmp_path)
    os.truncate(next(cache.glob("*.partial/checkpoint.pt")), 5000)
    with pytest.raises(InputError, match=r"checkpoint\.pt: is damaged; delete it"):
        train(tmp_path)


def test_resuming_at_step_30000_cuts_no_earlier_patch(drive, tmp_path, monkeypatch, cache):
    long = {"train_cfg.max_iters": 30_002, "train_dataloader.batch_size": 2}
    monkeypatch.setenv("FAULT", "stop@2")
    with pytest.raises(OSError, match="power"):
        train(tmp_path / "first", long)
    path = next(cache.glob("*.partial/checkpoint.pt"))
    torch.save(torch.load(path) | dict(steps_done=30_000), path)
    numbers, cut = [], Patches.__getitems__
    monkeypatch.setattr(
        Patches, "__getitems__", lambda self, keys: numbers.extend(keys) or cut(self, keys)
    )
    train(tmp_path / "second", long | {"train_dataloader.num_workers": 0})
    assert [number for _, number in numbers] == [60_000, 60_001, 60_002, 60_003]


EMA = {"custom_hooks": [dict(type="Fault"), dict(type="EMAHook", momentum=0.3)]}
OPTIONS = {
    "an average": EMA,
    "accumulated gradients": {"optim_wrapper.accumulative_counts": 2},
    "milestones": {"param_scheduler": [dict(type="MultiStepLR", milestones=[2, 4])]},
    "one cycle": {"param_scheduler": [dict(type="OneCycleLR", eta_max=0.01)]},
    "groups": {"optim_wrapper.paramwise_cfg": dict(bias_lr_mult=2)},
    "global randomness": {"custom_hooks": [dict(type="Fault"), dict(type="GlobalNoise")]},
}


def test_mmengines_options_take_effect_and_resume_exactly(unbroken, tmp_path, monkeypatch):
    for name, option in OPTIONS.items():
        with monkeypatch.context() as other:
            other.setenv("CURVTOOL_CACHE", str(tmp_path / "third cache"))
            expected = train(tmp_path / "whole", option)
        assert expected != unbroken, name
        with monkeypatch.context() as fault, pytest.raises(OSError, match="power"):
            fault.setenv("FAULT", "stop@4")
            train(tmp_path / "run", option)
        assert train(tmp_path / "run", option) == expected, name


def test_models_and_optimizers_are_built_whatever_scope_another_library_has_set(drive):
    plan = make_plan("drive/unet_supervised", SETTINGS | {"train_cfg.max_iters": 100})
    with DefaultScope.overwrite_default_scope("mmengine"):
        assert plan.steps["segmenter"].stage.expected_seconds() > 0


def test_a_run_leaves_no_log_open(drive, tmp_path, monkeypatch):
    writers = set()
    monkeypatch.setattr(logging.FileHandler, "flush", lambda handler: writers.add(handler))
    curvtool.train("drive/unet_supervised", tmp_path, SETTINGS)
    ours = [handler for handler in writers if handler.baseFilename.startswith(str(tmp_path))]
    assert len(ours) == 2 and all(handler.stream is None for handler in ours)


def test_an_image_that_changes_during_its_stage_leaves_nothing_in_the_cache(
    drive, tmp_path, monkeypatch, cache
):
    def replace_image(*_, **__):
        write_image(drive / "training/images/26_training.tif", drawn(99)[0])

    monkeypatch.setattr(tests.faults.Fault, "before_train", replace_image)
    with pytest.raises(InputError, match=r"26_training\.tif: changed while this run"):
        train(tmp_path)
    assert not list(cache.glob("Train*"))


@pytest.mark.parametrize("name", ["model", "model/weights.safetensors", "model/model.json"])
def test_another_programs_model_is_refused_before_training(name, drive, tmp_path, cache):
    (path := tmp_path / "run" / name).parent.mkdir(parents=True)
    path.write_text("{}")
    with pytest.raises(InputError, match=re.escape(str(path))):
        train(tmp_path / "run")
    assert path.read_text() == "{}"
    assert not list(cache.iterdir())


def test_a_model_whose_settings_were_edited_is_kept(drive, tmp_path):
    train(tmp_path)
    path = tmp_path / "model/model.json"
    path.write_text(path.read_text().replace('"threshold": 0.5', '"threshold": 0.3'))
    train(tmp_path)
    assert [curvtool.load(kept).threshold for kept in tmp_path.glob("model/earlier/*")] == [0.3]


def test_no_resume_starts_the_stage_again(drive, tmp_path, monkeypatch):
    monkeypatch.setenv("FAULT", "stop@4")
    with pytest.raises(OSError, match="power"):
        train(tmp_path / "first")
    monkeypatch.delenv("FAULT")
    train(tmp_path / "second", resume=False)
    assert steps_seen(tmp_path / "second") == [1, 2, 3, 4, 5, 6]


def test_mmengines_schedulers_decay_by_step_and_validation_runs(drive, tmp_path):
    settings = SETTINGS | {
        "param_scheduler": [dict(type="PolyLR", power=1)],
        "val_dataloader": "@test_dataloader",
        "optim_wrapper.optimizer.lr": 4e-3,
    }
    curvtool.train("drive/unet_supervised", tmp_path, settings, test=False)
    log = (tmp_path / "logs/segmenter.log").read_text()
    rates = [float(rate) for rate in re.findall(r"lr \{'lr': \[(.*?)\]", log)]
    assert rates == pytest.approx([4e-3 * (1 - step / 5) for step in range(6)], abs=1e-9)
    assert re.search(r"Iter\(val\).*dice", log)
