"""Every entry of a config is honoured or refused."""

import copy
import json
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from skimage.morphology import skeletonize
from torch import nn

import curvtool
import tests.faults  # noqa: F401
from curvtool.apis.train import make_plan
from curvtool.apis.work_dir import occupied
from curvtool.cli.main import main
from curvtool.errors import InputError
from curvtool.imaging.images import write_image
from curvtool.networks.base import Network
from curvtool.pipeline import entries
from curvtool.pipeline.config import BASES, load_config
from curvtool.pipeline.effective import effective_config
from curvtool.pipeline.plan import Plan
from curvtool.registry import BACKGROUNDS, MODELS
from curvtool.utils.cache import entries as cached
from curvtool.utils.files import read_json, write_json
from tests.toy import FAST, as_options, drawn, write_drive

TINY = {
    "train_cfg.max_iters": 4,
    "train_dataloader.dataset.size": 32,
    "train_dataloader.batch_size": 2,
    "model.network.widths": [4, 8],
}
VALIDATION = (
    'val_dataloader = dict(dataset=dict(type="LabelledImages", data="@data", names=[27]))\n'
)


@pytest.fixture
def written(tmp_path):
    def write(text, base="{{$CURVTOOL_CONFIGS:}}/drive/unet_supervised.py", name="mine.py"):
        (tmp_path / name).write_text(f'_base_ = ["{base}"]\n{text}\n')
        return tmp_path / name

    return write


def keys(plan):
    return {name: step.folder.name for name, step in plan.steps.items()}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("width_scale = 1.3", "mine.py: nothing .* 'width_scale'; did you mean label_width"),
        ("level_edges = 1", "reads 'level_edges'"),
        ('backgroud = dict(type="MedianBackground")', "did you mean background"),
        ("hole_radius = 9", "reads 'hole_radius'"),
        ("model = dict(network=dict(num_classes=3))", "two classes"),
        ("randomness = dict(sead=1)", "only seed and deterministic"),
        ("seed = 1\nrandomness = dict(seed=2)", "differ"),
        ('val_evaluator = dict(type="CurveMetric")', "without a val_dataloader"),
        ("default_hooks = dict(chekpoint=dict(interval=5))", "did you mean checkpoint"),
        ('default_hooks = dict(checkpoint=dict(save_best="dice"))', "needs a val_dataloader"),
        (VALIDATION + 'default_hooks = dict(checkpoint=dict(save_best="mDice"))', "mean dice"),
        ('param_scheduler = [dict(type="PolyLR", by_epoch=True)]', "count in steps"),
        ('train_cfg = dict(type="IterBasedTrainLoop")', "use StepLoop"),
    ],
)
def test_a_files_wrong_entry_is_refused(text, message, written, drive):
    with pytest.raises(InputError, match=message):
        make_plan(written(text, "{{$CURVTOOL_CONFIGS:}}/drive/yolo_fast.py"))


def test_helpers_and_shared_entries_pass_but_a_bases_typo_does_not(written):
    shared = "from math import pi\nrate = 0.01\n_note = 'x'\nhole_radius = 9\n"
    written(shared, name="base.py")
    text = "steps = 7\ntrain_cfg = dict(max_iters=steps)\nzoom = _base_.rate\n"
    config = written(text + 'data = dict(root="x")\npolarity = "bright"', "./base.py")
    assert load_config(config)["train_cfg"]["max_iters"] == 7
    written(shared + "scael = 2", name="base.py")
    with pytest.raises(InputError, match=r"a base of .*'scael'; did you mean scale"):
        load_config(config)


def test_an_override_may_drop_what_a_file_sets(written):
    config = written("hole_radius = 9", "{{$CURVTOOL_CONFIGS:}}/drive/yolo_coarse.py")
    assert load_config(config, {"background.type": "MedianBackground"})["hole_radius"] == 9


def variants(value):
    """The value, with one of its numbers or flags changed."""
    if isinstance(value, bool):
        yield not value
    elif isinstance(value, int | float):
        yield value + 2 if isinstance(value, int) else value + 0.01
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from (value | {key: other} for other in variants(item))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from ([*value[:index], other, *value[index + 1 :]] for other in variants(item))


def changed(name, config, tmp_path):
    """A valid other value for an entry, where one can be made."""
    value = config[name]
    special = dict(
        targets=["segmenter"] if len(config["targets"]) > 1 else None,
        channels=1,
        polarity="bright",
        traced=["26", "27"],
        held_out=["27"],
        masked_first=["26"],
        full_masks=2,
        bank_side=64,
        data=dict(type="DRIVE", root=str(tmp_path / "other/DRIVE")),
        load_from=str(tmp_path / "other/DRIVE/training/images/25_training.tif"),
        init_from=str(tmp_path / "other/DRIVE/training/images/25_training.tif"),
        randomness=dict(seed=None, deterministic=True),
        custom_hooks=[dict(type="EMAHook")],
        param_scheduler=[dict(type="ConstantLR")],
        visualizer=dict(type="Visualizer", vis_backends=[dict(type="TensorboardVisBackend")]),
        val_dataloader="@test_dataloader",
    )
    return special.get(name, next(variants(value), None))


LIKE = dict(
    liot_iternet="odos_iternet",
    odos_iternet_fast="unet_supervised",
    yolo_fine="yolo_coarse",
    yolo_pretrained="yolo_coarse",
)
METHODS = sorted(
    path.stem
    for path in (BASES.parent / "drive").glob("*.py")
    if any((BASES / kind / path.name).exists() for kind in ("methods", "baselines"))
)


@pytest.mark.parametrize("method", METHODS)
def test_each_entry_of_a_method_changes_what_runs_or_is_refused(method, drive, tmp_path):
    write_drive(tmp_path / "other", train=(25, 26, 28))
    config = load_config(f"drive/{method}")
    leaf = tmp_path / "leaf.py"

    def outcome(config):
        plan = Plan(config).with_targets()
        return keys(plan), plan["test_dataloader"], plan["test_evaluator"]

    before, read = outcome(config), entries.needed(config)
    for name in config.keys() - read:
        with pytest.raises(InputError, match=f"leaf.py: nothing in this run reads '{name}'"):
            entries.refuse_unread_entries(leaf, f"{leaf}\n{name} = 0", config, read, BASES)
    # What a method inherits unchanged from its like is tried there.
    like = "pce" if "annotations" in config else LIKE.get(method, method)
    usual = load_config(f"drive/{like}") if like != method else {}
    for name in sorted(config.keys() & read - {"custom_imports"}):
        if name in usual and usual[name] == config[name]:
            continue
        other = changed(name, config, tmp_path)
        if other is not None:
            assert outcome(copy.deepcopy(config) | {name: other}) != before, name
            continue
        # It holds no number: it is read if an unknown argument in it is noticed.
        value = config[name]
        spoiled = dict(value, unknown=1) if isinstance(value, dict) else ["@unknown"]
        with pytest.raises(InputError, match=r"unknown|val_evaluator"):
            outcome(config | {name: spoiled})


def test_the_saved_config_shows_what_runs_and_gives_the_same_stages(drive, tmp_path, capsys):
    settings = {
        "scale": 0.01,
        "background.type": "MedianBackground",
        "param_scheduler": [
            dict(type="LinearLR", start_factor=0.1, end=50),
            dict(type="MultiStepLR", milestones=[10_000, 20_000]),
        ],
    }
    assert main(["train", "drive/yolo_fine", "--print-config", *as_options(settings)]) == 0
    config = json.loads(capsys.readouterr().out)
    assert (config["scale"], config["train_cfg"]["max_iters"]) == (1, 300)
    assert config["optim_wrapper"]["optimizer"]["lr"] == pytest.approx(0.05)
    assert config["train_dataloader"]["dataset"]["size"] == 64
    assert config["param_scheduler"][0]["end"] == 2
    assert config["param_scheduler"][1]["milestones"] == [100, 200]
    assert config["translator"]["train_cfg"]["max_iters"] == 300
    assert "inpainter" not in config
    write_json(tmp_path / "config.json", config)
    assert keys(make_plan(tmp_path / "config.json")) == keys(make_plan("drive/yolo_fine", settings))
    fast = make_plan("drive/yolo_fast", FAST)
    assert keys(Plan(effective_config(fast)).with_targets()) == keys(fast)


def test_randomness_sets_the_seed_unless_an_override_does(written):
    config = written("randomness = dict(seed=5)")
    seeds = [{}, {"seed": 6}, {"randomness.seed": 7}]
    assert [load_config(config, given)["seed"] for given in seeds] == [5, 6, 7]


def test_the_best_model_is_published_though_the_run_was_stopped(
    written, drive, tmp_path, capsys, monkeypatch
):
    config = written(
        VALIDATION + "train_cfg = dict(val_interval=1)\n"
        'custom_hooks = [dict(type="Fault"), dict(type="EMAHook", momentum=0.5)]\n'
        'default_hooks = dict(checkpoint=dict(save_best="auc", rule="less", interval=1))\n'
        'visualizer = dict(vis_backends=[dict(type="TensorboardVisBackend")])\n'
        "segmenter = dict(checkpoint_seconds=0)"
    )
    with monkeypatch.context() as fault, pytest.raises(OSError, match="power"):
        fault.setenv("FAULT", "stop@4")
        curvtool.train(config, tmp_path / "run", TINY, test=False)
    model = curvtool.train(config, tmp_path / "run", TINY, test=False)
    scores = [float(s) for s in re.findall(r"validation at .* auc (\S+)", capsys.readouterr().out)]
    step = read_json(model / "model.json")["steps"]
    assert len(scores) == 4 and scores[step - 1] == min(scores) and step < 4
    logs = tmp_path / "run/logs/segmenter"
    weights = "weights.safetensors"
    assert (model / weights).read_bytes() == (logs / f"iter_{step}" / weights).read_bytes()
    on_27 = {"test_dataloader.dataset.split": "train", "test_dataloader.dataset.names": [27]}
    tested = curvtool.test(config, work_dir=tmp_path / "run", overrides=on_27)
    assert tested["mean"]["auc"] == pytest.approx(min(scores), abs=0.02)

    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    tags = EventAccumulator(str(logs / "vis_data")).Reload().Tags()
    assert "dice" in tags["scalars"] and tags["images"] == ["27"]


def test_fine_tuning_starts_from_a_folder_or_a_checkpoint_that_fits(written, drive, tmp_path):
    first = curvtool.train("drive/unet_supervised", tmp_path / "first", TINY, test=False)
    state = load_file(first / "weights.safetensors")
    torch.save(dict(state_dict=state), tmp_path / "iter_4.pth")
    for source in (first, tmp_path / "iter_4.pth"):
        config = written(f"load_from = {str(source)!r}\noptim_wrapper = dict(optimizer=dict(lr=0))")
        tuned = curvtool.train(config, tmp_path / "second", TINY, test=False)
        head = "network.head.weight"
        assert load_file(tuned / "weights.safetensors")[head].equal(state[head])
    before = cached()
    with pytest.raises(InputError, match="does not fit Segmentor"):
        curvtool.train("drive/yolo_fast", tmp_path / "third", FAST | {"load_from": first})
    assert cached() == before


def test_one_skeleton_on_a_folder_of_ones_own(written, drive, tmp_path):
    """The example in docs/configs.md."""
    text = (Path(__file__).parents[2] / "docs/configs.md").read_text(encoding="utf-8")
    (example,) = (
        code for code in re.findall(r"```python\n(.*?)```", text, re.S) if "Traced" in code
    )
    for name, seed in {"train/images/01": 1, "train/images/02": 2, "test/images/03": 3}.items():
        write_image(tmp_path / f"nerves/{name}.png", drawn(seed)[0])
    write_image(tmp_path / "nerves/01_trace.png", skeletonize(drawn(1)[1]))
    (tmp_path / "mine.py").write_text(example.replace("/data", tmp_path.as_posix()))
    curvtool.train(tmp_path / "mine.py", tmp_path / "run", FAST)
    assert (tmp_path / "run/test_results/masks/03.png").exists()


def test_no_run_overwrites_anothers_config_or_scores(drive, tmp_path):
    name, run = "drive/unet_supervised", tmp_path / "run"
    curvtool.train(name, run, TINY)
    first = {path: (run / path).read_text() for path in ("config.json", "test_results/scores.json")}
    curvtool.test(name, work_dir=run, overrides={"test_dataloader.dataset.split": "train"})
    curvtool.train(name, run, TINY, test=False)
    assert not (run / "earlier").exists()
    with occupied(run, make_plan(name, TINY)), pytest.raises(InputError, match="is running there"):
        curvtool.train(name, run, TINY | {"seed": 1})
    curvtool.train(name, run, TINY | {"seed": 1})
    assert {path: (run / "earlier/1" / path).read_text() for path in first} == first
    assert len(list(run.glob("earlier/1/test_results/set_*/scores.json"))) == 1
    assert (run / "model/earlier" / read_json(run / "earlier/1/run.json")["model"]).is_dir()
    assert read_json(run / "config.json")["seed"] == 1


class OneLogit(Network):
    def __init__(self, in_channels):
        super().__init__()
        self.head = nn.Conv2d(in_channels, 1, 1)

    def forward(self, x):
        return self.head(x)


class Bare(nn.Module):
    def __init__(self, in_channels):
        super().__init__()


class PoolsTooFar(OneLogit):
    def forward(self, x):
        return x[:, :2] + nn.functional.interpolate(x[:, :2, ::16, ::16], scale_factor=16)


class Bytes:
    def __call__(self, image, skeleton):
        return (255 * image).astype(np.uint8)


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (OneLogit, "OneLogit gives 1 channel.*two logits"),
        (Bare, "Bare has no size_multiple"),
        (PoolsTooFar, "fails on 72 px, which its size_multiple of 1 allows"),
        (Bytes, r"Bytes: gave values from \d+ to \d+; images run from 0 to 1"),
    ],
)
def test_a_plugin_that_breaks_its_contract_is_named_before_training(
    kind, message, drive, tmp_path, monkeypatch, cache
):
    place, key = (BACKGROUNDS, "background") if kind is Bytes else (MODELS, "model.network")
    monkeypatch.setitem(place.module_dict, kind.__name__, kind)
    with pytest.raises(InputError, match=message):
        curvtool.train("drive/yolo_fast", tmp_path / "run", {f"{key}.type": kind.__name__})
    assert not list(cache.glob("Train*"))
