"""Where each data set keeps its files, as its publisher lays them out."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from curvtool.errors import InputError
from curvtool.imaging.pairing import list_images, output_names, pair, stem
from curvtool.registry import DATASETS


@dataclass(frozen=True)
class Case:
    """The files of one image. `mask` and `fov` may name files that this copy of the data lacks."""

    name: str
    image: Path
    mask: Path | None = None
    fov: Path | None = None


def data_path(path: str) -> Path:
    """A relative path is taken from `$CURVTOOL_DATA`, which is `data` by default."""
    return Path(os.environ.get("CURVTOOL_DATA") or "data") / path


def _as_names(names: Sequence[str | int] | int) -> list[str]:
    """On the command line, one name comes bare, and `25` comes as a number."""
    return [str(name) for name in ([names] if isinstance(names, str | int) else names)]


class Layout(ABC):
    """Lists the cases of the splits `train`, `val` and `test`. It opens no file."""

    #: The folder under `$CURVTOOL_DATA`.
    FOLDER = ""
    #: Whether the masks are centre lines: then they are the traces, and are 3 px wide as truth.
    centre_lines = False

    def __init__(self, root: str | None = None) -> None:
        self.root = data_path(root or self.FOLDER)

    @abstractmethod
    def _cases(self, split: str) -> list[Case]: ...

    def cases(
        self,
        split: str,
        names: Sequence[str | int] | None = None,
        exclude: Sequence[str | int] = (),
    ) -> list[Case]:
        if split not in ("train", "val", "test"):
            raise InputError(f"split {split!r}: choose from train, val, test")
        if not self.root.is_dir():
            raise InputError(
                f"{self.root}: no such folder; set CURVTOOL_DATA to the folder that holds "
                f"{self.root.name} (docs/datasets.md has the layouts)"
            )
        found = {case.name: case for case in self._cases(split)}
        wanted = list(found) if names is None else _as_names(names)
        excluded = _as_names(exclude)
        if names is not None and (both := [name for name in wanted if name in excluded]):
            raise InputError(f"image {both[0]} is both asked for and held out")
        if unknown := [name for name in (*wanted, *excluded) if name not in found]:
            raise InputError(f"{self.root}: its {split} split has no image named {unknown[0]}")
        if not (cases := [found[name] for name in wanted if name not in excluded]):
            raise InputError(f"{self.root}: its {split} split has no images")
        return cases

    def _images(self, folder: str) -> list[Path]:
        return list_images([self.root / folder])


@DATASETS.register_module()
class ImageFolder(Layout):
    """`<root>/<split>/images`, and `<root>/<split>/masks` with names that pair with them."""

    def _cases(self, split: str) -> list[Case]:
        return self._paired(f"{split}/images", f"{split}/masks")

    def _paired(self, image_folder: str, mask_folder: str) -> list[Case]:
        images = self._images(image_folder)
        has_masks = (self.root / mask_folder).is_dir()
        masks = dict(pair(images, self._images(mask_folder)).pairs) if has_masks else {}
        names = output_names(images)
        return [Case(n, image, masks.get(image)) for n, image in zip(names, images, strict=True)]


@DATASETS.register_module()
class CORN(ImageFolder):
    FOLDER = "CORN"
    centre_lines = True

    def _cases(self, split: str) -> list[Case]:
        folder = "training" if split == "train" else split
        return self._paired(f"{folder}/{split}_images", f"{folder}/{split}_mask")


@DATASETS.register_module()
class DRIVE(Layout):
    FOLDER = "DRIVE"

    def _cases(self, split: str) -> list[Case]:
        if split == "val":
            return []
        part = "training" if split == "train" else "test"
        return [
            Case(
                name := stem(image).split("_")[0],
                image,
                self.root / part / "1st_manual" / f"{name}_manual1.gif",
                self.root / part / "mask" / f"{name}_{part}_mask.gif",
            )
            for image in self._images(f"{part}/images")
        ]


class NumberedLayout(Layout):
    """One folder of images, split by the number in their names."""

    #: The highest number of the train split and of the val split. The rest is the test split.
    LAST: tuple[int, int]

    @abstractmethod
    def _all(self) -> list[Case]: ...

    def _cases(self, split: str) -> list[Case]:
        def split_of(case: Case) -> str:
            number = int("".join(filter(str.isdigit, case.name)) or 0)
            return (
                "train" if number <= self.LAST[0] else "val" if number <= self.LAST[1] else "test"
            )

        return [case for case in self._all() if split_of(case) == split]


@DATASETS.register_module()
class OCTA500(NumberedLayout):
    FOLDER, LAST = "OCTA500", (10200, 10210)

    def _all(self) -> list[Case]:
        masks = self.root / "OCTA_6M/GT_LargeVessel"
        images = self._images("OCTA_6M/ProjectionMaps/OCTA(ILM_OPL)")
        return [Case(stem(image), image, masks / image.name) for image in images]


@DATASETS.register_module()
class CHASEDB1(NumberedLayout):
    FOLDER, LAST = "CHASEDB1", (10, 10)

    def _all(self) -> list[Case]:
        return [
            Case(stem(image).removeprefix("Image_"), image, self.root / f"{stem(image)}_1stHO.png")
            for image in self._images("")
            if not stem(image).endswith("HO")
        ]


@DATASETS.register_module()
class STARE(NumberedLayout):
    FOLDER, LAST = "STARE", (139, 139)

    def _all(self) -> list[Case]:
        return [
            Case(stem(image), image, self.root / "labels-ah" / image.name.replace(".", ".ah.", 1))
            for image in self._images("stare-images")
        ]


@DATASETS.register_module()
class DCA1(NumberedLayout):
    FOLDER, LAST = "DCA1", (100, 100)

    def _all(self) -> list[Case]:
        return [
            Case(stem(image), image, image.with_stem(f"{image.stem}_gt"))
            for image in self._images("Database_134_Angiograms")
            if not image.stem.endswith("_gt")
        ]


@DATASETS.register_module()
class CrackForest(NumberedLayout):
    """The publisher's labels are MATLAB and `.seg` files; `label/` holds them as PNG masks."""

    FOLDER, LAST = "CrackForest", (40, 40)

    def _all(self) -> list[Case]:
        images = self._images("image")
        return [Case(stem(i), i, self.root / "label" / f"{stem(i)}.png") for i in images]


@DATASETS.register_module()
class Halves(ImageFolder):
    """`<root>/images` and `<root>/masks`. The first half by name trains, and the second tests."""

    def _cases(self, split: str) -> list[Case]:
        cases = sorted(self._paired("images", "masks"), key=lambda case: case.image.name)
        middle = len(cases) // 2
        return dict(train=cases[:middle], val=[], test=cases[middle:])[split]
