import pytest

from curvtool.apis.train import make_plan, train
from curvtool.errors import InputError
from curvtool.pipeline.config import PACKAGED, load_config, packaged_configs, parse_value
from curvtool.registry import MODELS
from tests.toy import write_drive

CONFIGS = [f"{name}.py" for name in packaged_configs()]


@pytest.mark.parametrize("name", CONFIGS)
def test_every_shipped_config_resolves(name, drive):
    data = {} if name.startswith("general/") else {"data": dict(type="DRIVE")}
    plan = make_plan(name, data | ({"traced": ["25"]} if "yolo" in name else {}))
    assert "segmenter" in plan.steps
    assert plan["model"]["network"]["type"] in MODELS
    assert not data or len((PACKAGED / name).read_text().splitlines()) < 10


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("21_01", "21_01"),
        ("[001,25,01L]", ["001", 25, "01L"]),
        ("1e-3", 0.001),
        ("-2", -2),
        ("false", False),
        ("None", None),
        ("a,b", ["a", "b"]),
        ("[(1, 2),[]]", [[1, 2], []]),
        ("dict(type=UNet, widths=[4,8])", dict(type="UNet", widths=[4, 8])),
        ("'a,b'", "a,b"),
        (r"C:\Users\我的 images", r"C:\Users\我的 images"),
    ],
)
def test_option_values_keep_what_was_typed(text, value):
    assert parse_value(text) == value


def test_changing_a_type_drops_the_old_arguments_in_any_order():
    config = load_config(
        "drive/yolo_fast", {"model.network.passes": 2, "model.network.type": "IterNet"}
    )
    assert config["model"]["network"] == dict(type="IterNet", passes=2)


def test_an_override_reaches_through_a_reference_without_changing_its_target():
    config = load_config("drive/yolo_coarse", {"curve.grid": 40})
    assert (config["curve"]["grid"], config["paper_curve"]["grid"]) == (40, 85)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"backgroud.type": "MedianBackground"}, "did you mean background"),
        ({"background.type": "MedianBackgrund"}, "did you mean MedianBackground"),
        ({"background.tpye": "MedianBackground"}, "takes no such argument"),
        ({"scael": 0.1}, "nothing in this run reads 'scael'; did you mean scale"),
        ({"train_cfg.max_iter": 5}, "did you mean max_iters"),
        ({"train_dataloader.batchsize": 5}, "did you mean batch_size"),
        ({"optim_wrapper.optimizer.lrr": 5}, "did you mean lr"),
        ({"optim_wrapper.optimiser": 5}, "takes no such argument"),
        ({"translator.optim_wrapper.generater": 5}, "generater"),
        ({"param_scheduler.0.powr": 5}, "did you mean power"),
        ({"model.network.width": 5}, "did you mean widths"),
        (
            {"background.type": "MedianBackground", "inpainter.scale": 0.1},
            "nothing in this run reads",
        ),
        ({"background": dict(type="MedianBackground", size=4)}, "must be odd"),
        ({"scale": "small"}, "must be a number"),
        ({"seed": -1}, "whole number"),
        ({"held_out": [25]}, "both asked for and held out"),
        ({"label_width": 0.8}, "nothing in this run reads"),
        ({"model.flips": "no"}, "must be true or false"),
        ({"hole_radius": "@data.typo"}, "needs @data.typo, .* did you mean type"),
        ({"init_from": "nowhere"}, "is not a curvtool model"),
        ({"translator.compile": True}, "no single network"),
        ({"train_dataloader.dataset.shares": [1, 1]}, "a share for each"),
        ({"traced": ["99"]}, "no image named 99"),
        (
            {"curve.type": "SpaceColonization", "curve": dict(type="SpaceColonization")},
            "needs the argument",
        ),
        ({"hole_radius": "@backgrounds"}, "refers to itself"),
    ],
)
def test_a_wrong_override_is_refused_before_any_stage(overrides, message, drive, cache):
    with pytest.raises(InputError, match=message):
        make_plan("drive/yolo_coarse", overrides)
    assert not list(cache.iterdir())


def test_one_override_scales_every_schedule_and_crop(drive):
    stages = {
        name: step.stage
        for name, step in make_plan("drive/yolo_fine", {"scale": 0.2}).steps.items()
    }
    scaled = {
        name: (s.steps, s.loader["dataset"]["size"])
        for name, s in stages.items()
        if hasattr(s, "steps")
    }
    assert scaled == dict(
        inpainter=(1000, 64), translator=(6000, 128), coarse=(6000, 128), segmenter=(6000, 128)
    )


def test_keys_follow_the_content_of_files_and_not_their_place(drive, tmp_path, monkeypatch):
    def keys():
        return {name: step.folder.name for name, step in make_plan("drive/yolo_fast").steps.items()}

    before = keys()
    monkeypatch.setenv("CURVTOOL_DATA", str(write_drive(tmp_path / "moved")))
    assert keys() == before
    images = tmp_path / "moved/DRIVE/training/images"
    (images / "26_training.tif").write_bytes((images / "27_training.tif").read_bytes())
    assert {name for name, key in keys().items() if key != before[name]} == {
        "pseudo_labels",
        "refined",
        "refined_labels",
        "segmenter",
        "agreement",
    }


def test_a_config_may_hold_paths_and_infinity_but_no_other_object(drive, tmp_path):
    config = tmp_path / "config.py"
    text = (
        'from pathlib import Path\n_base_ = ["{{$CURVTOOL_CONFIGS:}}/drive/unet_supervised.py"]\n'
        f"data = dict(root=Path({str(drive)!r}))\n"
        'optim_wrapper = dict(clip_grad=dict(max_norm=float("inf")))\n'
    )
    config.write_text(text)
    train(config, tmp_path / "run", {"scale": 1e-6, "model.network.widths": [4]}, test=False)
    assert make_plan(tmp_path / "run/config.json").steps["segmenter"].is_cached
    config.write_text(text + "model = dict(threshold=object())\n")
    with pytest.raises(InputError, match=r"config\.py: model: holds <object"):
        load_config(config)
