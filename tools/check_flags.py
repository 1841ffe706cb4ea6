"""How often a model's profile flags its own test images, and images that are unlike them.

    CURVTOOL_DATA=... python tools/check_flags.py [--tuning] [SET...]

Each data set gets two profiles: of its training images, as from `fit --unlabeled`, and of its
first training image alone. `--tuning` opens no test image, and holds out every third training one.
"""

import argparse
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from curvtool.apis.fit_inputs import MAX_UNLABELLED
from curvtool.datasets import layouts
from curvtool.imaging.planes import read_plane
from curvtool.imaging.scene import Scene
from curvtool.inference.profile import HIGHER, LOWER, OPPOSITE, Profile, make_profile
from curvtool.inference.texture import excerpt, texture_of

BENCHMARKS = ["DRIVE", "CHASEDB1", "STARE", "OCTA500", "DCA1", "CrackForest"]
FIELDS = ["SegRoot", "TomatoVeins", "EPFLRoads", "Alizarine", "DeepNeurite"]
FOLDERS = ["CornealNerves", *(f"Fields/{name}/images" for name in FIELDS)]
RIGHT_FLAG = {"own": None, "twice": HIGHER, "half": LOWER, "inverted": OPPOSITE}


def split(name: str, tuning: bool) -> tuple[list[Path], list[Path]]:
    """The training and the test files. A plain folder's first half is for training."""
    if name in BENCHMARKS:
        layout = getattr(layouts, name)()
        train, test = ([case.image for case in layout.cases(part)] for part in ("train", "test"))
    else:
        files = sorted(path for path in layouts.data_path(name).rglob("*") if path.is_file())
        train, test = files[: len(files) // 2], files[len(files) // 2 :]
    if tuning:
        return [path for i, path in enumerate(train[:30]) if i % 3 != 2], train[2:30:3]
    return train, test


def resized(pixels: np.ndarray, factor: float) -> np.ndarray:
    """By Pillow, whose filter is not the one that profiles are made with."""
    image = Image.fromarray(pixels.squeeze())
    size = round(image.width * factor), round(image.height * factor)
    return np.atleast_3d(np.asarray(image.resize(size, Image.Resampling.BICUBIC)))


def textures(path: Path) -> list[Any]:
    pixels = read_plane(path).pixels
    variants = (pixels, resized(pixels, 2), resized(pixels, 0.5), 255 - pixels)
    scenes = (Scene.of(variant).unframed() for variant in variants)
    return [texture_of(*excerpt(scene.pixels, scene.view)) for scene in scenes]


def report(title: str, profiles: dict[str, Profile], tests: dict[str, list]) -> None:
    print(
        f"\nProfile of {title}: % flagged\n{'':28}images", *(f"{k:>8}" for k in RIGHT_FLAG), end=""
    )
    print("   other")
    rows, named = [], Counter[bool]()
    for name, profile in profiles.items():
        flags = [[profile.judge(texture) for texture in image] for image in tests[name]]
        for image in flags:
            for flag, right in list(zip(image, RIGHT_FLAG.values(), strict=True))[1:]:
                named[flag == (right,)] += bool(flag)
        others = [
            np.mean([bool(profile.judge(image[0])) for image in images])
            for other, images in tests.items()
            if other != name
        ]
        shares = np.mean([[bool(flag) for flag in image] for image in flags], axis=0)
        rows.append((name, len(flags), 100 * np.append(shares, np.mean(others))))
    _, counts, table = zip(*rows, strict=True)
    rows.append(("mean of the sets", sum(counts), np.mean(table, axis=0)))
    rows.append(("all images", sum(counts), np.average(table, axis=0, weights=counts)))
    for name, count, shares in rows:
        print(f"{name:28}{count:6}", *(f"{share:8.1f}" for share in shares))
    print(f"{named[True] / named.total():.1%} of the flags on altered images name the right cause")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=BENCHMARKS + FOLDERS)
    parser.add_argument("--tuning", action="store_true")
    args = parser.parse_args()
    splits = {name: split(name, args.tuning) for name in args.sets}
    tests = {name: [textures(path) for path in test] for name, (_, test) in splits.items()}
    for title, count in (("the training images", MAX_UNLABELLED), ("one image", 1)):
        profiles = {
            name: Profile.of(make_profile(map(read_plane, train[:count])))
            for name, (train, _) in splits.items()
        }
        report(title, profiles, tests)


if __name__ == "__main__":
    main()
