import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import ClassVar

import pytest

import curvtool
from curvtool.apis.train import make_plan
from curvtool.cli.main import main
from curvtool.pipeline import execute
from curvtool.pipeline.plan import Plan
from curvtool.pipeline.stage import MEASURED, Stage
from curvtool.registry import STAGES
from curvtool.utils.cache import entries
from curvtool.utils.files import write_json
from tests.toy import FAST, FINE, PAPER, as_options, drawn, without

EXAMPLES = Path(__file__).parents[2] / "examples"
FROM_SYNTHESIS = {"preview", "synthetic", "segmenter", "agreement"}
SWAPS = [
    (
        {"background.type": "MedianBackground"},
        ["inpainter"],
        {"backgrounds", "translator", *FROM_SYNTHESIS},
    ),
    (
        {"background.type": "NoBackground"},
        ["inpainter"],
        {"backgrounds", "translator", *FROM_SYNTHESIS},
    ),
    ({"synthesizer.type": "FittedRenderer"}, ["translator"], FROM_SYNTHESIS),
    ({"translator.model.type": "CycleTranslator"}, [], {"translator", *FROM_SYNTHESIS}),
    ({"curve.jitter": 10}, [], {"curves", "translator", *FROM_SYNTHESIS}),
    ({"optim_wrapper.optimizer.lr": 0.1}, [], {"segmenter", "agreement"}),
    ({"train_dataloader.dataset.sources": ["@online"]}, ["synthetic"], {"segmenter", "agreement"}),
    ({"train_dataloader.num_workers": 1}, [], set()),
    ({"model.threshold": 0.4, "model.flips": True}, [], {"agreement"}),
    ({}, [], set()),
]


def stages(output, state):
    return set(re.findall(rf"^(\w+):? +{state}", output, re.MULTILINE))


def test_each_swap_rebuilds_exactly_what_depends_on_it(drive, tmp_path, capsys):
    def run(config, settings, *more):
        assert (
            main(
                [
                    "train",
                    config,
                    "--work-dir",
                    str(tmp_path),
                    "--no-test",
                    *more,
                    *as_options(settings),
                ]
            )
            == 0
        )
        return capsys.readouterr().out

    everything = {
        "skeletons",
        "snapped",
        "measurement",
        "inpainter",
        "backgrounds",
        "curves",
        "translator",
        *FROM_SYNTHESIS,
    }
    assert stages(run("drive/yolo_coarse", PAPER, "--dry-run"), "missing") == everything
    assert stages(run("drive/yolo_coarse", PAPER), "built") == everything
    assert stages(run("drive/yolo_coarse", PAPER, "--dry-run"), "cached") == everything
    for swap, dropped, rebuilt in SWAPS:
        output = run("drive/yolo_coarse", without(PAPER, *dropped) | swap)
        assert stages(output, "built") == rebuilt, swap
        assert stages(output, "cached") == everything - rebuilt - set(dropped), swap

    assert stages(run("drive/yolo_fine", FINE), "built") == {
        "pseudo_labels",
        "segmenter",
        "agreement",
    }
    assert stages(run("drive/yolo_pretrained", FINE), "built") == {"segmenter", "agreement"}
    everyone = run("drive/yolo_coarse", PAPER | {"traced": "all", "traces.erase": 0.1})
    assert stages(everyone, "built") == everything


@pytest.mark.parametrize(
    ("config", "settings"), [("drive/yolo_fast", FAST), ("drive/yolo_fine", FINE)]
)
def test_no_stage_but_the_simulator_opens_a_full_mask(
    config, settings, drive, tmp_path, monkeypatch
):
    opened, running = {}, ["planning"]
    build = execute._build

    def watched(step, *arguments):
        running[0] = step.name
        return build(step, *arguments)

    def listen(event, arguments):
        if running and event == "open" and str(arguments[0]).startswith(str(drive)):
            opened.setdefault(running[0], set()).add(Path(arguments[0]).name)

    monkeypatch.setattr(execute, "_build", watched)
    sys.addaudithook(listen)
    try:
        curvtool.train(config, tmp_path / "run", settings, test=False)
    finally:
        running.clear()
    images = {"25_training.tif", "26_training.tif", "27_training.tif"}
    assert opened == {
        "planning": images | {"25_manual1.gif"},
        "skeletons": {"25_training.tif", "25_manual1.gif"},
        "pseudo_labels": images,
        **({"refined_labels": images} if settings is FAST else {}),
    }


def test_the_simulator_passes_on_a_skeleton_and_no_mask(drive, tmp_path):
    from curvtool.datasets.sources import Bank

    plan = make_plan("drive/yolo_fast")
    plan.steps = {"skeletons": plan.steps["skeletons"]}
    execute.execute(plan, tmp_path)
    sample = Bank(plan["skeletons"])[0]
    assert set(sample) == {"name", "image", "skeleton"}
    assert sample["skeleton"].sum() < 0.5 * drawn(25)[1].sum()


def test_one_seed_gives_one_result(drive, tmp_path, monkeypatch):
    def weights(name, seed):
        monkeypatch.setenv("CURVTOOL_CACHE", str(tmp_path / name / "cache"))
        model = curvtool.train(
            "drive/yolo_fast", tmp_path / name, FAST | {"seed": seed}, test=False
        )
        return (model / "weights.safetensors").read_bytes()

    assert weights("first", 0) == weights("again", 0) != weights("other", 1)


def test_a_different_model_in_the_work_dir_is_kept(drive, tmp_path):
    first = (
        curvtool.train("drive/yolo_fast", tmp_path, FAST, test=False) / "weights.safetensors"
    ).read_bytes()
    model = curvtool.train(
        "drive/yolo_fast", tmp_path, FAST | {"train_cfg.max_iters": 500}, test=False
    )
    assert [path.read_bytes() for path in model.glob("earlier/*/weights.safetensors")] == [first]


def test_without_test_labels_it_says_so_first_predicts_and_prints_no_score(drive, tmp_path, capsys):
    shutil.rmtree(drive / "test/1st_manual")
    assert main(["train", "drive/yolo_fast", "--work-dir", str(tmp_path), *as_options(FAST)]) == 0
    out, err = capsys.readouterr()
    assert err.startswith("warning: ") and "predicted but not scored" in err.splitlines()[0]
    assert "Dice" not in out
    assert len(list((tmp_path / "test_results/masks").iterdir())) == 3


def test_a_damaged_unlabelled_image_is_named_before_any_stage(drive, tmp_path, capsys, cache):
    (drive / "training/images/27_training.tif").write_bytes(b"II*\0")
    assert main(["train", "drive/yolo_fast", "--work-dir", str(tmp_path / "run")]) == 1
    assert "27_training.tif: cannot be read" in capsys.readouterr().err.splitlines()[-1]
    assert not list(cache.iterdir())


def test_the_example_plugin_runs(drive, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    curvtool.train(EXAMPLES / "stripes.py", tmp_path, FAST)
    assert make_plan(EXAMPLES / "stripes.py", FAST)["curve"]["type"] == "Stripes"
    assert 0 <= curvtool.test(EXAMPLES / "stripes.py", work_dir=tmp_path)["mean"]["auc"] <= 1


def test_two_runs_at_once_build_a_stage_once(tmp_path):
    import time

    builds = []

    @STAGES.register_module(force=True)
    class Slow(Stage):
        def build(self, job):
            builds.append(job.folder)
            time.sleep(0.3)
            (job.folder / "result").touch()

    def run(_):
        plan = Plan(dict(seed=0, slow=dict(type="Slow")))
        folder = Path(plan["slow"])
        execute.execute(plan, tmp_path)
        return (folder / "result").exists()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run, range(2))) == [True, True]
    assert len(builds) == 1


def test_a_new_threshold_trains_nothing_and_reaches_the_published_model(drive, tmp_path, capsys):
    first = curvtool.load(curvtool.train("drive/yolo_fast", tmp_path, FAST, test=False)).model
    assert (first.threshold, first.flips) == (0.5, True)
    capsys.readouterr()
    changes = {"threshold": 1.0, "model.flips": False}
    second = curvtool.load(curvtool.train("drive/yolo_fast", tmp_path, FAST | changes, test=False))
    assert (second.threshold, second.model.flips) == (1.0, False)
    output = capsys.readouterr().out
    assert stages(output, "built") == {"agreement"}
    assert "finds 0% of the trace" in output


def test_a_stage_reads_what_earlier_ones_measured(tmp_path, capsys):
    @STAGES.register_module(force=True)
    class Double(Stage):
        measures: ClassVar = dict(result=0)

        def __init__(self, number):
            self.number = number

        def build(self, job):
            write_json(job.folder / MEASURED, dict(result=2 * self.number))

    config = dict(
        seed=0,
        first=dict(type="Double", number=3),
        second=dict(type="Double", number="@first.result"),
        answer="@second.result",
    )
    plan = Plan(config)
    assert plan["answer"] == 0 and not entries()
    with execute.prepared(plan, tmp_path):
        execute.execute(plan, tmp_path)
    assert re.findall(r"(\w+): \w+", capsys.readouterr().out) == ["first", "second"]
    assert plan["answer"] == Plan(config)["answer"] == 12
    assert Plan(config, stand_ins=True)["answer"] == 0


def test_clearing_the_cache_deletes_stages_and_nothing_else(drive, tmp_path, cache, capsys):
    model = curvtool.train("drive/yolo_fast", tmp_path, FAST, test=False)
    (cache / "thesis").mkdir()
    main(["cache", "list"])
    assert "CurveBank-" in capsys.readouterr().out
    main(["cache", "clear"])
    assert {path.name for path in cache.iterdir()} == {"thesis", "locks"}
    assert curvtool.load(model).predict(drawn()[0]).shape == (96, 88)


def test_analysis_reports_on_a_configs_synthetic_set(drive, tmp_path, capsys):
    import timm
    from safetensors.torch import save_file

    save_file(timm.create_model("test_resnet").state_dict(), tmp_path / "net.safetensors")
    network = "--network", "test_resnet", "--weights", str(tmp_path / "net.safetensors")
    settings = as_options(without(FAST, "scale", "model", "guide"))
    assert (
        main(["analyze", "drive/yolo_fast", "--work-dir", str(tmp_path), *network, *settings]) == 0
    )
    output = capsys.readouterr().out
    assert "FID" not in output
    assert len(re.findall(r"^  [A-E] .*: \d+\.\d+$", output, re.MULTILINE)) == 5
    assert (tmp_path / "analysis/panel.png").exists()


def test_a_work_dir_with_the_users_files_is_left_alone(drive, tmp_path):
    (tmp_path / "config.json").write_text("mine")
    with pytest.raises(curvtool.InputError, match=r"config\.json: would be overwritten"):
        curvtool.train("drive/yolo_fast", tmp_path, FAST)
    assert (tmp_path / "config.json").read_text() == "mine"


def test_a_model_to_start_from_is_keyed_by_its_weights(drive, tmp_path):
    keys = set()
    for seed in (0, 1):
        model = curvtool.train("drive/yolo_fast", tmp_path, FAST | {"seed": seed}, test=False)
        keys.add(make_plan("drive/unet_supervised", {"init_from": model})["segmenter"])
    assert len(keys) == 2


def test_held_out_images_are_not_traced(drive):
    (traces,) = (
        make_plan("drive/yolo_fast", {"traced": "all", "held_out": 26}).steps["skeletons"].inputs
    )
    assert [case.name for case in traces.cases] == ["25", "27"]


def test_a_stages_files_reach_the_disk_before_it_counts_as_whole(drive, tmp_path, monkeypatch):
    synced = set()

    def fsync(descriptor):
        whole = [folder for folder in entries() if not folder.suffix]
        if os.fstat(descriptor).st_ino not in inodes(whole):
            synced.add(os.fstat(descriptor).st_ino)

    def inodes(folders):
        return {path.stat().st_ino for one in folders for path in one.rglob("*") if path.is_file()}

    monkeypatch.setattr(os, "fsync", fsync)
    plan = make_plan("drive/yolo_fast", FAST)
    plan.steps = dict(list(plan.steps.items())[:1])
    execute.execute(plan, tmp_path)
    assert inodes(entries()) and inodes(entries()) <= synced
