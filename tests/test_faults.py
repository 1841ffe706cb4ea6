"""Runs that are killed, run out of disk or memory, or share a cache. Each is a real process.

`make faults` adds the campaigns that are marked slow.
"""

import json
import re
import shutil
import signal
import struct
import sys
import zipfile
import zlib
from itertools import count
from pathlib import Path

import numpy as np
import pytest
import tifffile
from skimage.morphology import skeletonize

from curvtool.cli.main import main
from curvtool.imaging.images import write_image
from curvtool.utils.files import TEMPORARY, digest
from tests import processes
from tests.processes import KILLED, Command, launch
from tests.toy import FAST, FINE, QUICK, as_options, drawn

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's process limits")
FORMAT_1 = Path(__file__).parent / "inference" / "format_1"
MODEL_FILES = ("model.json", "weights.safetensors")


def every_step(*stages):
    return {f"{stage}.checkpoint_seconds": 0 for stage in stages}


RECIPES = {
    "unet_supervised": {
        "train_cfg.max_iters": 3,
        "train_dataloader.dataset.size": 32,
        "model.network.widths": [4, 8],
        "model.network.dropout": [0.2],
        **every_step("segmenter"),
    },
    "fit": QUICK | every_step("first", "segmenter"),
    "yolo_fast": FAST | every_step("guide", "coarse", "refined", "segmenter"),
    "yolo_fine": FINE
    | every_step("inpainter", "translator", "coarse", "segmenter")
    | {f"{stage}.train_cfg.max_iters": 8 for stage in ("inpainter", "translator", "coarse")},
}


def contents(folder):
    return {str(p.relative_to(folder)): digest(p) for p in folder.rglob("*") if p.is_file()}


class Run:
    """One command, with a work directory and, unless it is given one, a cache of its own."""

    def __init__(self, recipe, folder, ranks=1, cache=None, options=(), **settings):
        self.work_dir, self.cache, self.ranks = folder / "run", cache or folder / "cache", ranks
        self.model = self.work_dir / "model"
        self.arguments = ["train", f"drive/{recipe}", "--work-dir", self.work_dir, *options]
        if recipe == "fit":
            self.model, self.work_dir = self.work_dir, self.work_dir / "fit"
            files = [folder.parent / name for name in ("a.png", "a_trace.png")]
            write_image(files[0], drawn()[0])
            write_image(files[1], skeletonize(drawn()[1]))
            self.arguments = ["fit", *files, "-o", self.model]
        self.arguments += as_options(RECIPES[recipe] | settings)

    def start(self, *mishap, victim=0):
        return launch(self.arguments, self.ranks, mishap, victim, CURVTOOL_CACHE=str(self.cache))

    def finish(self, *mishap):
        first, *_ = [rank.succeed() for rank in self.start(*mishap)]
        return first

    def stages(self):
        return {f.name: contents(f) for f in self.cache.glob("*-*") if not f.suffix}

    def published(self):
        """The model's files, if the folder claims to hold a model."""
        is_claimed = (self.model / "model.json").exists()
        return [digest(self.model / name) for name in MODEL_FILES] if is_claimed else None

    def assert_nothing_passes_for_whole(self, unbroken, earlier=None):
        whole = unbroken.stages()
        assert all(files == whole[name] for name, files in self.stages().items())
        assert self.published() in (None, earlier, unbroken.published())

    def assert_same_as(self, unbroken):
        assert self.stages() == unbroken.stages()
        assert self.published() == unbroken.published() is not None
        assert not list(self.cache.glob("*-*.*")) + list(self.model.rglob(f"{TEMPORARY}*"))
        assert contents(self.work_dir / "test_results") == contents(
            unbroken.work_dir / "test_results"
        )


def kill_at_random(recipe, folder, ranks, kills, seed):
    """One run's life: it is killed `kills` times, in every stage if there are as many."""
    unbroken, run = (Run(recipe, folder / name, ranks) for name in ("unbroken", "broken"))
    timed = dict(re.findall(r"timed (\w+) (\S+)", unbroken.finish(processes.time_stages)))
    names, seconds = list(timed), np.array(list(timed.values()), float)
    rng = np.random.default_rng(seed)
    extra = rng.choice(len(names), max(kills - len(names), 0), p=seconds / seconds.sum())
    for index in sorted([*rng.permutation(len(names))[:kills], *extra]):
        delay, victim = rng.uniform(0, seconds[index]), int(rng.integers(ranks))
        # Setting up is most of a toy training's time, and would take most of its kills.
        trains = f"{names[index]}.checkpoint_seconds" in RECIPES[recipe]
        steps = int(rng.integers(3)) if trains else 0
        delay /= 10 if steps else 1
        started = run.start(processes.kill_in_stage, names[index], steps, delay, victim=victim)
        endings = [rank.wait() for rank in started]
        left = sorted(path.name for path in run.cache.glob("*.partial/*"))
        print(f"rank {victim} of {ranks}, {names[index]}, {steps} steps and {delay:.3f} s: {left}")
        assert endings[victim] == KILLED, started[victim].output
        assert all(endings), "a rank went on without the other"
        run.assert_nothing_passes_for_whole(unbroken)
    run.finish()
    run.assert_same_as(unbroken)


def test_a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one(drive, tmp_path):
    kill_at_random("yolo_fast", tmp_path, ranks=1, kills=5, seed=0)


def test_a_run_that_loses_one_rank_of_two_ends_as_an_unbroken_one(drive, tmp_path):
    kill_at_random("unet_supervised", tmp_path, ranks=2, kills=2, seed=1)


def test_validating_on_two_ranks_does_not_change_the_model(drive, tmp_path):
    validating = {"val_dataloader": "@test_dataloader", "train_cfg.val_interval": 1}
    runs = [Run("unet_supervised", tmp_path / str(len(s)), 2, **s) for s in ({}, validating)]
    for run in runs:
        run.finish()
    assert "Iter(val)" in (runs[1].work_dir / "logs/segmenter.log").read_text()
    assert runs[0].published() == runs[1].published()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("recipe", "ranks"), [("fit", 1), ("yolo_fast", 2), ("yolo_fine", 1), ("yolo_fine", 2)]
)
def test_twenty_kills_over_all_stages(recipe, ranks, drive, tmp_path):
    kill_at_random(recipe, tmp_path, ranks, kills=20, seed=ranks)


def kill_at_each_change(run, unbroken, watched, prepare):
    """Kill before the first change to a file, then finish; the same for the second; and so on."""
    for number in count(1):
        earlier = prepare()
        [command] = run.start(processes.kill_at_change, watched, number)
        if command.wait() == 0:
            return number - 1
        assert command.wait() == KILLED, command.output
        run.assert_nothing_passes_for_whole(unbroken, earlier)
        run.finish()
        run.assert_same_as(unbroken)
        if earlier:
            kept = [[digest(f / name) for name in MODEL_FILES] for f in run.model.glob("earlier/*")]
            assert kept == [earlier]


def test_a_kill_while_a_model_replaces_another_loses_neither(drive, tmp_path):
    unbroken = Run("unet_supervised", tmp_path / "unbroken", options=["--no-test"])
    unbroken.finish()
    run = Run("unet_supervised", tmp_path, cache=unbroken.cache, options=["--no-test"])

    def prepare():
        shutil.rmtree(run.work_dir, ignore_errors=True)
        shutil.copytree(FORMAT_1, run.model)
        return run.published()

    assert kill_at_each_change(run, unbroken, run.model, prepare) >= 8


@pytest.mark.slow
def test_a_kill_before_any_change_to_a_file_is_survived(drive, tmp_path):
    unbroken, run = (Run("unet_supervised", tmp_path / name) for name in ("unbroken", "broken"))
    unbroken.finish()
    folder = tmp_path / "broken"
    kills = kill_at_each_change(run, unbroken, folder, lambda: shutil.rmtree(folder, True))
    print(f"{kills} kills")
    assert kills >= 20


def test_a_full_disk_or_a_kill_in_the_middle_of_a_checkpoint_keeps_the_one_before(drive, tmp_path):
    unbroken, run = (Run("unet_supervised", tmp_path / name) for name in ("unbroken", "broken"))
    unbroken.finish()
    second_checkpoint = processes.fill_disk, str(run.cache / "Train-"), 2, 16_000

    [full] = run.start(*second_checkpoint)
    assert full.wait() == 1
    error = r"curvtool: error: .*File too large: .*/checkpoint\.pt'\n"
    assert re.fullmatch(rf"Device: .*\nStages: .*\n{error}", full.output)
    [killed] = run.start(*second_checkpoint, True)
    assert killed.wait() == -signal.SIGXFSZ
    assert [path.stat().st_size for path in run.cache.glob("*.partial/.*")] == [16_000]
    assert not run.stages()

    run.finish()
    run.assert_same_as(unbroken)
    log = (run.work_dir / "logs/segmenter.log").read_text()
    assert re.findall(r"resumed at step (\d+)", log) == ["1", "2"]


def test_a_full_disk_leaves_an_earlier_model_in_place(drive, tmp_path):
    run = Run("unet_supervised", tmp_path)
    shutil.copytree(FORMAT_1, run.model)
    earlier = run.published()
    [full] = run.start(processes.fill_disk, str(run.model / "."), 1, 2000)
    assert full.wait() == 1
    assert "weights.safetensors" in full.output.splitlines()[-1]
    assert run.published() == earlier


def test_runs_that_share_a_cache_are_right_though_one_dies_and_the_cache_is_cleared(
    drive, tmp_path, cache, capsys
):
    alone = Run("yolo_fast", tmp_path / "alone")
    everything = re.findall(r"(\w+): built", alone.finish())
    runs = [Run("yolo_fast", tmp_path / name, cache=cache) for name in "abc"]
    [first] = runs[0].start(processes.pause_in_stage, "segmenter", tmp_path / "never")
    first.wait_to_say("paused")
    others = [run.start()[0] for run in runs[1:]]
    for other in others:
        other.wait_to_say("segmenter: waiting for another run")

    (unused := cache / f"Train-{'0' * 20}").mkdir()
    needed = set(cache.glob("*-*")) - {unused}
    assert main(["cache", "list"]) == main(["cache", "clear"]) == 0
    output = capsys.readouterr().out
    assert output.count("(in use)") == len(needed)
    assert f"Kept {len(needed)} that a run is using" in output
    assert set(cache.glob("*-*")) == needed

    first.process.kill()
    outputs = "".join([other.succeed() for other in others]) + first.output
    assert sorted(re.findall(r"(\w+): built", outputs)) == sorted(everything)
    for run in runs[1:]:
        run.assert_same_as(alone)
    assert main(["cache", "clear"]) == 0
    assert not list(cache.glob("*-*")) + list(cache.glob("locks/*.run"))


def test_a_kill_while_the_cache_is_cleared_leaves_no_half_stage(cache):
    stage = cache / f"CurveBank-{'0' * 20}"
    for number in range(1, 5):
        stage.mkdir(exist_ok=True)
        for name in "abc":
            (stage / name).touch()
        assert (
            Command(["cache", "clear"], (processes.kill_at_change, cache, number)).wait() == KILLED
        )
        assert not stage.exists() or len(list(stage.iterdir())) == 3
    assert main(["cache", "clear"]) == 0
    assert [path.name for path in cache.iterdir()] == ["locks"]


def refusal(*arguments):
    """The one line of a command that is given 200 MB."""
    command = Command(arguments, (processes.cap_memory, 200))
    assert command.wait() == 1, command.output
    [line] = [line for line in command.output.splitlines() if line.startswith("curvtool: error")]
    assert "Traceback" not in command.output
    return line


def blank_png(path, side):
    """A valid file of a few hundred kilobytes."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0)
    rows = zlib.compress(bytes((1 + side // 8) * side), 1)
    body = chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + body)


def test_every_command_refuses_a_huge_image_before_it_takes_memory(drive, tmp_path):
    huge, image, trace, out = (tmp_path / name for name in ("huge.png", "a.png", "t.png", "out"))
    blank_png(huge, 16_000)
    write_image(image, drawn()[0])
    write_image(trace, skeletonize(drawn()[1]))
    shutil.copy(huge, drive / "test/images/01_test.tif")
    commands = [
        ["predict", FORMAT_1, huge, "-o", out],
        ["evaluate", huge, trace],
        ["evaluate", trace, huge],
        ["evaluate", trace, trace, "--fov", huge],
        ["measure", huge, "-o", tmp_path / "t.csv"],
        ["fit", huge, trace, "-o", out],
        ["fit", image, huge, "-o", out],
        ["fit", image, trace, "--unlabeled", huge, "-o", out],
        ["annotate", huge, "--no-browser"],
        ["annotate", image, "--start-from", huge, "--no-browser"],
        ["train", "drive/unet_supervised", "--work-dir", out],
        ["test", "drive/unet_supervised", FORMAT_1, "--work-dir", out],
    ]
    for command in commands:
        assert re.search(r"(huge.png|01_test.tif): .*limit of 120 million", refusal(*command))
    shutil.copy(huge, drive / "training/images/25_training.tif")
    line = refusal("analyze", "drive/yolo_fast", "--work-dir", out)
    assert re.search(r"25_training.tif: .*limit of 120 million", line)
    assert not out.exists()


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        (dict(ImageWidth=60_000, ImageLength=60_000), "60000x60000 is above the limit"),
        (dict(TileWidth=60_000, TileLength=60_000), "in tiles: 60000x60000 is above the limit"),
        (dict(ImageWidth=9000, ImageLength=9000, SamplesPerPixel=500), "has 500 channels"),
    ],
)
def test_a_small_tiff_cannot_claim_a_huge_array(tags, cause, tmp_path):
    tifffile.imwrite(
        tmp_path / "a.tif", np.zeros((32, 32), "u1"), tile=(16, 16), compression="zlib"
    )
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        for name, value in tags.items():
            tiff.pages.first.tags[name].overwrite(value)
    assert cause in refusal("measure", tmp_path / "a.tif", "-o", tmp_path / "t.csv")


def test_a_huge_trace_file_is_refused_before_it_is_read(tmp_path):
    write_image(tmp_path / "a.png", drawn()[0])
    with (tmp_path / "t.json").open("wb") as sparse:
        sparse.truncate(10**9)
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("a.roi", b"Iout")
        archive.infolist()[0].file_size = 10**9
    for name in ("t.json", "t.zip"):
        line = refusal("fit", tmp_path / "a.png", tmp_path / name, "-o", tmp_path / "out")
        assert f"{name}: holds 1000 MB, above the limit" in line


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (dict(network=dict(type="UNet", widths=[30_000, 30_000])), "its weights hold"),
        (dict(network=dict(type="IterNet", widths=[1, 1], passes=900_000)), "far more than the"),
        (dict(network=dict(type="IterNet", passes=10**12)), "out of all proportion"),
        (dict(network=dict(type="UNet", widths=[1] * 18)), "would pad images"),
        (dict(preprocessor=dict(type="ODoS", length=20_001)), "out of all proportion"),
    ],
)
def test_a_small_model_cannot_ask_for_all_memory(change, cause, tmp_path):
    shutil.copytree(FORMAT_1, tmp_path / "model")
    description = json.loads((FORMAT_1 / "model.json").read_text())
    description["model"] |= change
    (tmp_path / "model/model.json").write_text(json.dumps(description))
    write_image(tmp_path / "a.png", drawn()[0])
    line = refusal("predict", tmp_path / "model", tmp_path / "a.png", "-o", tmp_path / "out")
    assert "model.json: " in line and cause in line
