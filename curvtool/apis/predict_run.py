"""One run of `curvtool predict`: reading its inputs, sharing them out, and keeping its books.

The calling thread reads, and workers take an image each. With a few cores for each image, none
waits for the others after every layer, nor while a file is written.
"""

import sys
from collections import defaultdict, deque
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from curvtool.apis.calibrating import IMAGE_FILE, OPTION, calibrate
from curvtool.apis.inputs import Input, Inputs
from curvtool.apis.predict_image import Job, Settings
from curvtool.apis.record import MASKS, REPORT, Record, Result, result_file
from curvtool.apis.report import Report
from curvtool.apis.results import ResultFolder
from curvtool.errors import InputError
from curvtool.imaging.calibration import PixelSize
from curvtool.imaging.planes import read_planes
from curvtool.inference.predictor import Predictor
from curvtool.utils.files import digest

# An image above this many pixels, before or after the zoom, is predicted alone, with all the cores.
LARGE = 6_000_000


@dataclass(frozen=True)
class Outcome:
    #: The masks, in the order of their images.
    written: list[Path] = field(default_factory=list)
    #: One line for each input that could not be read.
    failures: list[str] = field(default_factory=list)
    #: The images in which nothing was found. A plane of a stack is named after its file.
    empty: list[str] = field(default_factory=list)
    #: One line for each reason why something in an input folder was not read.
    passed_over: list[str] = field(default_factory=list)
    #: Where files went that were in the way and may be the user's, such as edited masks.
    moved: list[Path] = field(default_factory=list)
    #: For each phrase, the images that it is about: how they are unlike what the model was fitted
    #: on, what was chosen for them, and where their file's pixel size is not the one given.
    flags: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    conflicts: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


class Run:
    """Hands images to the workers, and books their results in the order of the inputs."""

    def __init__(
        self,
        predictor: Predictor,
        settings: Settings,
        size: PixelSize | None,
        folder: ResultFolder,
        record: Record,
    ) -> None:
        self.predictor, self.settings, self.size = predictor, settings, size
        self.folder, self.record = folder, record
        self.outcome, self.report = Outcome(failures=record.failures), Report()
        self.running: deque[tuple[Job, Future[None]]] = deque()
        self.has_begun = False

    def jobs(self, one: Input) -> Iterator[Job]:
        """The file's planes, each read only when it is asked for."""
        try:
            planes, sha256 = read_planes(one.path, self.record.selection), ""
            for label, name in one.names.items():
                plane = next(planes)
                sha256 = sha256 or digest(one.path)
                title = f"{one.path} ({label})" if label else str(one.path)
                scale = calibrate((OPTION, self.size), (IMAGE_FILE, plane.pixel_size))
                if scale.conflict:
                    self.outcome.conflicts[scale.conflict].append(title)
                source = str(one.path.parent.resolve() / one.path.name)
                result = Result(name, source, sha256, label, scale.text, scale.origin)
                job = Job(title, result, plane.pixels, scale.size)
                del plane  # A large image is freed before its results are written.
                yield job
        except InputError as error:
            self.record.failures.append(str(error))

    def start(self, job: Job, pool: Executor, workers: int) -> None:
        if not self.has_begun:  # Not sooner, or a run on the wrong files would clear the folder.
            self.outcome.moved.extend(self.folder.begin(self.record))
            self.has_begun = True
        work = partial(job.run, self.predictor, self.settings, self.folder.path)
        if job.pixels[..., 0].size * max(*self.predictor.zoom_for(None), 1) ** 2 > LARGE:
            self.wait_until(0)
            work()
            self._book(job)
        else:
            self.running.append((job, pool.submit(work)))
            self.wait_until(workers + 1)

    def wait_until(self, count: int) -> None:
        while len(self.running) > count:
            job, future = self.running.popleft()
            future.result()
            self._book(job)

    def _book(self, job: Job) -> None:
        if job.failure:
            self.record.failures.append(job.failure)
            return
        self.record.results.append(job.result)
        self.outcome.written.append(self.folder.path / result_file(MASKS, job.result.name))
        if job.is_empty:
            self.outcome.empty.append(job.title)
        for flag in job.result.flags:
            self.outcome.flags[flag].append(job.title)
        for note in job.result.notes:
            self.outcome.notes[note].append(job.title)
        if job.entry:
            self.report.add(job.entry)

    def finish(self, listing: Inputs) -> None:
        self.outcome.passed_over.extend(listing.remarks())
        self.record.passed_over = listing.remarks(limit=sys.maxsize)
        if self.report.entries:
            self.report.write(self.folder.path / REPORT, self.record, self.outcome.passed_over)
            self.record.report_sha256 = digest(self.folder.path / REPORT)
        self.record.finished = True

    def save_record(self) -> None:
        if self.has_begun:
            self.record.write(self.folder.path)
