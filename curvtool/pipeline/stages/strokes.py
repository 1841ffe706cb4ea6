"""The stages that turn strokes into labels, and that tell the user how well they served."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.dist import is_main_process

from curvtool.datasets.sources import Bank, Sample
from curvtool.imaging.geometry import dilate
from curvtool.imaging.images import write_image
from curvtool.imaging.pictures import contact_sheet, overlay
from curvtool.inference.store import load_model
from curvtool.pipeline.stage import Job
from curvtool.pipeline.stages.examples import GeneralStage, placement, read_look, working
from curvtool.registry import DATASETS, STAGES
from curvtool.strokes.coverage import hold_out
from curvtool.strokes.doubt import most_doubtful
from curvtool.strokes.example import Example
from curvtool.strokes.labels import Teacher, found_label, marked_label, trust_in
from curvtool.strokes.likeness import Likeness, as_generous
from curvtool.strokes.start import start
from curvtool.utils.console import say, warn
from curvtool.utils.device import default_device
from curvtool.utils.files import digest, read_json, write_json

FACTS, PREVIEW = "facts.json", "preview.png"
TRACED, OTHERS = "traced", "others"


@STAGES.register_module()
class ReadStrokes(GeneralStage):
    """The traced images, zoomed, with what the general model makes of them and a preview of that.

    `complete` states that every curve of each traced image is traced.
    If the strokes are `selective`, curves that are fainter than they are stay out.
    """

    def __init__(
        self,
        traces: dict,
        general: str,
        look: str,
        zoom: float,
        complete: bool = False,
        selective: bool = True,
    ) -> None:
        self.traces, self.general, self.look = traces, general, look
        self.zoom, self.complete, self.selective = zoom, complete, selective

    def build(self, job: Job) -> None:
        if not is_main_process():
            return
        samples, look = list(DATASETS.build(self.traces)), read_look(self.look)
        look = replace(look, zoom=self.zoom, width=look.width * self.zoom / look.zoom)
        examples = [working(sample, self.zoom, len(look.weights)) for sample in samples]
        is_sure, flips = bool(self.traces.get("masks")), len(examples) < 3
        begun = start(
            self.load_general(), look, examples, self.complete, is_sure, flips, self.selective
        )
        examples = list(begun.examples)
        for index, (sample, example) in enumerate(zip(samples, examples, strict=True)):
            held = hold_out(example.skeleton, job.rng("held out", index)) & (not example.mask.size)
            made = {name: getattr(begun, name)[index] for name in ("drawn", "found", "whole")}
            extras = made | placement(sample, self.zoom) | dict(held=held)
            Bank.write(job.folder, index, example.arrays() | extras)
        facts = dict(width=begun.teacher.width, rule=begun.rule, recall=begun.recall)
        facts |= dict(masks=[example.name for example in examples if example.mask.size])
        write_json(job.folder / FACTS, facts)
        first = examples[0]
        label, _ = marked_label(first, begun.drawn[0], begun.found[0], begun.whole[0], 1)
        lines = dilate(first.skeleton, max(label.shape) / 800)
        panels = [("image", first.image), ("strokes", overlay(first.image, lines, 1))]
        panels += [("curves like them", overlay(first.image, label > 0.5)), ("first mask", label)]
        write_image(job.folder / PREVIEW, contact_sheet(panels))

    def show(self, folder: Path, work_dir: Path) -> None:
        for name in read_json(folder / FACTS)["masks"]:
            say(f"  {name}: its trace is taken as a full mask, which sets the widths")
        say(f"  Preview: {shutil.copyfile(folder / PREVIEW, work_dir / PREVIEW)}")


class TeacherStage(GeneralStage):
    """`model` is the fitted model, if there is one. `strokes` and `images` are banks."""

    def __init__(
        self,
        general: str,
        look: str,
        strokes: str,
        images: str,
        model: str | None = None,
        flips: bool = False,
    ) -> None:
        self.general, self.look, self.strokes, self.images = general, look, strokes, images
        self.model, self.flips = model, flips

    def teacher(self) -> Teacher:
        fitted = load_model(Path(self.model), default_device()) if self.model else None
        if fitted:  # A published model's would get into the labels, and then be applied again.
            fitted.width_scale = fitted.sensitivity = 1.0
        width = read_json(Path(self.strokes, FACTS))["width"]
        return Teacher(self.load_general(), read_look(self.look), width, fitted, self.flips)


@STAGES.register_module()
class StrokeLabels(TeacherStage):
    """Labels for the `traced` images and for the `others`, which are the bank's two parts.

    Args:
        held_out: "hide" leaves some strokes out of the labels. "judge" says that the model learned
            from such labels, so that those strokes can measure it.
        rule: the `Likeness` for a fitted model, which has learned from the strokes itself.
    """

    def __init__(
        self, held_out: str | None = None, rule: Sequence[float] = (-0.6, 0.8, 1.5), **teacher: Any
    ) -> None:
        super().__init__(**teacher)
        self.held_out, self.rule = held_out, Likeness(*rule)

    def build(self, job: Job) -> None:
        if not is_main_process():
            return
        teacher, samples = self.teacher(), list(Bank(self.strokes))
        facts = read_json(Path(self.strokes, FACTS))
        rule, trust, judged = Likeness(*facts["rule"]), trust_in(facts["recall"]), None
        found = [sample["found"] for sample in samples]
        traced_files = {sample["digest"] for sample in samples}
        untraced = (
            Example.of(one) for one in Bank(self.images) if one["digest"] not in traced_files
        )
        others = [(one.image, teacher.candidates(one)) for one in untraced]
        if teacher.fitted:
            traced = [teacher.candidates(Example.of(sample)) for sample in samples]
            hits = [one.crest[s["held"]] > 0.5 for one, s in zip(traced, samples, strict=True)]
            if self.held_out == "judge" and any(len(some) for some in hits):
                judged = float(np.concatenate(hits).mean())
            rule, found = self.rule, [one.like(self.rule) for one in traced]
            if self.held_out is None:  # The model has found its balance in an earlier fit.
                trust = 1.0
            elif others:
                # Other images often hold less than the traced one, but seldom far less.
                least = 1.0 if trust < 1 else 0.7
                rule = as_generous(rule, traced, [candidates for _, candidates in others], least)
        for index, sample in enumerate(samples):
            marked = self._marked(sample, found[index], trust)
            for part in (TRACED,) if others else (TRACED, OTHERS):
                Bank.write(job.folder / part, index, marked)
        for index, (image, candidates) in enumerate(others):
            label, weight = found_label(candidates.like(rule), trust)
            Bank.write(job.folder / OTHERS, index, dict(image=image, label=label, weight=weight))
        write_json(job.folder / FACTS, dict(rule=rule, judged=judged))

    def _marked(self, sample: Sample, found: np.ndarray, trust: float) -> Sample:
        example, whole = Example.of(sample), sample["whole"]
        if self.held_out == "hide" and sample["held"].any():
            example = replace(example, skeleton=example.skeleton & ~sample["held"])
            whole = whole & ~dilate(sample["held"], 16)
        label, weight = marked_label(example, sample["drawn"], found, whole, trust)
        marks = np.argwhere(example.skeleton | example.not_curves)
        return dict(image=example.image, label=label, weight=weight, marks=marks)


@STAGES.register_module()
class Feedback(TeacherStage):
    """The share of the held-out strokes that `labels` found, and where more strokes would help."""

    FILE, POOR, SHOWN = "feedback.json", 0.4, 3

    def __init__(self, labels: str, files: Sequence[dict], paths: str = "", **teacher: Any) -> None:
        super().__init__(**teacher)
        self.labels, self.files = labels, files

    @classmethod
    def settle(cls, arguments: dict) -> dict:
        """Keys hold what files contain. This stage also tells where they are."""
        paths = hashlib.sha256(ascii(arguments["files"]).encode()).hexdigest()
        return super().settle(arguments) | dict(paths=paths)

    def build(self, job: Job) -> None:
        if not is_main_process():
            return
        teacher, places = self.teacher(), {}
        rows = (row for source in self.files for row in DATASETS.build(source).rows)
        paths = {digest(row[0]): str(row[0]) for row in rows}
        for sample in (*Bank(self.strokes), *Bank(self.images)):
            example = Example.of(sample | dict(name=paths[sample["digest"]]))
            if example.name not in places:
                marked = np.zeros_like(example.view)
                for plane in (example.skeleton, example.not_curves, sample.get("whole")):
                    marked |= plane if plane is not None and plane.size else False
                *point, doubt = most_doubtful(teacher.candidates(example), marked)
                row, column = (
                    np.rint(sample["origin"] + sample["step"] * point).astype(int).tolist()
                )
                places[example.name] = dict(image=example.name, row=row, column=column, doubt=doubt)
        found, warnings = read_json(Path(self.labels, FACTS))["judged"], []
        if found is not None and found < self.POOR:
            warnings.append(
                f"the model found only {found:.0%} of the strokes that were kept from it, so it "
                "will miss curves; add strokes of each kind, on more images"
            )
        doubted = sorted((p for p in places.values() if p["doubt"]), key=lambda p: -p["doubt"])
        write_json(job.folder / self.FILE, dict(found=found, warnings=warnings, places=doubted))

    def show(self, folder: Path, work_dir: Path) -> None:
        feedback = read_json(Path(shutil.copyfile(folder / self.FILE, work_dir / self.FILE)))
        if feedback["found"] is not None:
            say(f"  Of the strokes that were kept from it, the model found {feedback['found']:.0%}")
        for place in feedback["places"][: self.SHOWN]:
            at = f"x={place['column']}, y={place['row']}"
            say(f"  Another stroke would help in {place['image']}, near {at}")
        for warning in feedback["warnings"]:
            warn(warning)
