#!/usr/bin/env python
"""Clicks against Dice: a scripted user who sees the true masks works the page's real server.

    tools/scripted_user.py IMAGES MASKS --test IMAGES MASKS

The user starts on a copy of IMAGES with no strokes. In each round they open the image that the
strip puts first, accept its best branches, reject its longest wrong ones and follow its longest
missed ones, and wait for the fit. Then they press "Run on all" and download the table. Every click
counts, and takes a second. The test images are scored only afterwards, with each round's model.
"""

import argparse
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from urllib.request import urlopen

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.morphology import skeletonize

import curvtool
from curvtool.imaging.geometry import dilate
from curvtool.imaging.images import read_mask
from curvtool.imaging.pairing import list_images, pair

SECONDS_PER_CLICK = 1.0
# In pixels: how far from a curve a click may be and still be on it, and the least error to mend.
NEAR, SHORTEST = 3, 20
# So many places are pointed at, to see which branch lights up, before each click.
TRIES = 12
SLIDERS = dict(width_scale=(0.7, 0.8, 0.9, 1, 1.1, 1.25, 1.4), sensitivity=(0.25, 0.5, 1, 2, 4, 8))


class User:
    def __init__(self, url: str, truths: dict[str, Path], seed: int) -> None:
        self.url, self.truths, self.rng = url, truths, np.random.default_rng(seed)
        self.clicks, self.image = 0, self.get("state")["image"]["id"]

    def fetch(self, path: str, **query: Any) -> bytes:
        with urlopen(f"{self.url}{path}?{urlencode(query)}") as response:
            return response.read()

    def get(self, path: str, **query: Any) -> Any:
        return json.loads(self.fetch(path, **query))

    def click(self, count: int = 1) -> None:
        self.clicks += count
        time.sleep(count * SECONDS_PER_CLICK)

    def post(self, action: str, **details: Any) -> None:
        body = dict(details, id=str(uuid.uuid4()), image=self.image)
        urlopen(self.url + action, json.dumps(body).encode()).close()

    def wait(self) -> dict[str, Any]:
        """For the work in the background, and for the mask."""
        while True:
            state = self.get("state", image=self.image)
            if not state["work"]["job"] and state["image"]["mask_is_current"]:
                if state["work"]["failure"]:
                    print(f"The page says: {state['work']['failure']}")
                return state
            time.sleep(0.25)

    def open_next(self) -> None:
        entry = min(self.get("strip"), key=lambda entry: (entry["drawn"], entry["rank"]))
        self.click(entry["id"] != self.image)
        self.image = entry["id"]

    def look(self, **sliders: float) -> tuple[np.ndarray, np.ndarray]:
        """The mask that the page shows, and the true one."""
        about = self.wait()["image"]
        region = dict(top=0, left=0, height=about["shape"][0], width=about["shape"][1], step=1)
        picture = self.fetch("layers/mask", image=self.image, **region, **sliders)
        mask = np.asarray(Image.open(io.BytesIO(picture))) > 127
        return mask, read_mask(self.truths[about["name"]])

    def slide(self) -> None:
        """Drag each slider to where the open image looks best."""
        for name, values in SLIDERS.items():
            best = values[np.argmax([dice(*self.look(**{name: value})) for value in values])]
            self.click()
            self.post("choose", **{name: best})
            print(f"The user sets {name} to {best}")

    def correct(self, budget: int, accepts: int) -> None:
        """Spend up to `budget` clicks on this image. Tools are changed by their keys."""
        (mask, truth), end = self.look(), self.clicks + budget
        near_truth, middle = dilate(truth, NEAR), skeletonize(mask)
        right = self.branches(middle & truth, near_truth, accepts)
        wrong = self.branches(middle & ~near_truth, ~near_truth, budget // 2)
        missed = pieces(skeletonize(truth) & ~dilate(mask, NEAR))
        errors = [(len(b), "not_curves", b) for b in wrong] + [(len(p) / 2, "", p) for p in missed]
        steps = [("curves", b) for b in right] + [
            e[1:] for e in sorted(errors, key=lambda e: -e[0])
        ]
        for kind, points in steps:
            if self.clicks + (1 if kind else 2) > end:
                continue
            self.click(1 if kind else 2)
            if kind:  # As the page sends the branch that is lit.
                self.post("draw", kind=kind, points=points.tolist())
            else:
                ends = far_ends(points) + self.rng.normal(0, 1, (2, 2))
                self.post("follow", kind="curves", points=ends.tolist(), polarity="auto", snap=5)

    def branches(self, places: np.ndarray, allowed: np.ndarray, count: int) -> list[np.ndarray]:
        """Up to `count` different long branches that light up at `places` and lie in `allowed`."""
        found: list[np.ndarray] = []
        for _ in range(count):
            tried = self.rng.permutation(np.argwhere(places))[:TRIES]
            lit = [self.get("branch", image=self.image, row=r, column=c, snap=3) for r, c in tried]
            good = [
                np.array(branch)
                for branch in lit
                if len(branch) >= SHORTEST and allowed[tuple(np.transpose(branch))].mean() > 0.9
            ]
            if not good:
                break
            found.append(max(good, key=lambda branch: places[tuple(branch.T)].sum()))
            places[tuple(found[-1].T)] = False
        return found


def pieces(lines: np.ndarray) -> list[np.ndarray]:
    labels, _ = ndimage.label(lines, np.ones((3, 3)))
    parts = map(np.column_stack, ndimage.value_indices(labels, ignore_value=0).values())
    return [part for part in parts if len(part) >= SHORTEST]


def far_ends(points: np.ndarray) -> np.ndarray:
    first = points[np.linalg.norm(points - points[0], axis=1).argmax()]
    return np.array([first, points[np.linalg.norm(points - first, axis=1).argmax()]])


def dice(mask: np.ndarray, truth: np.ndarray) -> float:
    return 200 * (mask & truth).sum() / (mask.sum() + truth.sum())


def mean_dice(model: Path | str, pairs: list[tuple[Path, Path]]) -> float:
    predictor = curvtool.load(model)
    return float(np.mean([dice(predictor.predict(one), read_mask(truth)) for one, truth in pairs]))


def session(folder: Path, truths: dict[str, Path], args: argparse.Namespace) -> list[tuple]:
    """The clicks, the seconds and the model after each round."""
    started, rounds = time.monotonic(), []
    command = [sys.executable, "-m", "curvtool", "annotate", str(folder), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            user = User(server.stdout.readline().split()[-1], truths, args.seed)
            user.wait()
            rounds.append((0, time.monotonic() - started, "general"))
            for number, total in enumerate(args.clicks):
                if number:
                    user.open_next()
                user.correct(total - user.clicks, accepts=3 if number else 6)
                if total == args.clicks[-1]:
                    if args.sliders:
                        user.slide()
                    user.click()
                    user.post("run")
                if user.wait()["results"]:
                    user.click()
                    rows = len(user.fetch("results/table.csv").splitlines()) - 1
                    print(f"The table has {rows} rows")
                model = shutil.copytree(folder / "curvtool_model", folder.with_name(str(total)))
                rounds.append((user.clicks, time.monotonic() - started, str(model)))
        finally:
            server.terminate()
            server.communicate()
    return rounds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("training", nargs=2, type=Path, help="folders of images and of masks")
    parser.add_argument("--test", nargs=2, type=Path, required=True, help="likewise")
    parser.add_argument("--clicks", nargs="+", type=int, default=[10, 28], help="after each round")
    parser.add_argument("--sliders", action="store_true", help="set both at the end; two clicks")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    training, test = (
        pair(list_images([images]), list_images([masks])).pairs
        for images, masks in (args.training, args.test)
    )
    with tempfile.TemporaryDirectory(prefix="curvtool-") as scratch:
        (folder := Path(scratch, "images")).mkdir()
        for image, _ in training:
            shutil.copyfile(image, folder / image.name)
        rounds = session(folder, {image.name: mask for image, mask in training}, args)
        spent = os.times().children_user + os.times().children_system
        print(f"The page's server and its worker took {spent:.0f} s of processor time")
        print("clicks  seconds  Dice")
        for clicks, seconds, model in rounds:
            print(f"{clicks:6}  {seconds:7.0f}  {mean_dice(model, test):.1f}", flush=True)


if __name__ == "__main__":
    main()
