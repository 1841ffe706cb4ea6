"""The contract of `STAGES`."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from curvtool.engine.ranks import share
from curvtool.utils.console import progress

MEASURED = "measured.json"


@dataclass(frozen=True)
class Job:
    """One build of a stage. `folder` is published under its final name when every rank is done."""

    name: str
    folder: Path
    seed: int
    work_dir: Path

    def each(self, count: int) -> Iterator[int]:
        """This rank's share of `count` items, with a progress bar."""
        indices = share(count)
        with progress(self.name, len(indices)) as advance:
            for index in indices:
                yield index
                advance()

    def rng(self, purpose: str, index: int) -> np.random.Generator:
        """An item's own generator, so that it does not depend on which rank makes it."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode()), index])


class Stage(ABC):
    """Builds one cached folder. In its arguments, `'@other'` has become that stage's folder.

    The constructor runs before any stage is built, so it only stores and checks its arguments.
    """

    #: Part of the key. Raise it when a cause outside the code, such as a data file, has changed.
    version = 1
    #: The values that it writes to `MEASURED`, which a config reads as `'@stage.name'`. Until it is
    #: built, those given here stand in for them, so that the whole config can be checked.
    measures: ClassVar[dict[str, Any]] = {}

    @classmethod
    def settle(cls, arguments: dict) -> dict:
        """The arguments as they will really be used, which are those that go into the key."""
        return arguments

    @abstractmethod
    def build(self, job: Job) -> None:
        """Runs on every rank. The folder may hold what an interrupted build left."""

    def check(self) -> None:  # noqa: B027
        """Refuse what would fail only in `build`. It runs before any stage is built."""

    def expected_seconds(self) -> float:
        """How long `build` will take here, if that is long."""
        return 0.0

    def show(self, folder: Path, work_dir: Path) -> None:  # noqa: B027
        """Tell the user about the finished folder, whether it was built or cached."""
