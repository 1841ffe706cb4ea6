"""What the general model makes of the strokes, before any training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from curvtool.inference.contract import Predictable
from curvtool.inference.survey import drawn_width
from curvtool.strokes.coverage import traced_whole
from curvtool.strokes.example import NOTHING, Example
from curvtool.strokes.labels import Teacher
from curvtool.strokes.likeness import Likeness, learn_likeness
from curvtool.strokes.look import Look

MOSTLY = 0.8


@dataclass(frozen=True)
class Start:
    """For each example: the curves `drawn` under its strokes, all those `found` that are like them,
    and the region that is traced `whole`. The rule keeps the share `recall` of the strokes."""

    examples: Sequence[Example]
    teacher: Teacher
    rule: Likeness
    recall: float
    drawn: list[np.ndarray]
    found: list[np.ndarray]
    whole: list[np.ndarray]


def start(
    general: Predictable,
    look: Look,
    examples: Sequence[Example],
    complete: bool = False,
    sure_of_masks: bool = False,
    flips: bool = False,
    selective: bool = True,
) -> Start:
    """The examples are at the look's zoom. `complete` states that each trace is whole.

    Unless one is `sure_of_masks`, a mask that leaves curves out is strokes from several pens.
    """
    most = max(examples, key=lambda example: example.skeleton.sum())
    plain = Teacher(general, look, 1.0).candidates(most).probability
    width = drawn_width(look.zoom, look.signal(most.image), plain)
    teacher = Teacher(general, look, width, flips=flips)
    if sure_of_masks:
        teacher = teacher.with_widths_of([example for example in examples if example.mask.size])
    candidates = [teacher.candidates(example) for example in examples]
    traced = [(one, example.skeleton) for one, example in zip(candidates, examples, strict=True)]
    rule, recall = learn_likeness(traced, selective)
    found = [one.like(rule) for one in candidates]
    whole = [
        np.ones_like(strokes) if complete and strokes.any() else traced_whole(one > 0.5, strokes)
        for one, (_, strokes) in zip(found, traced, strict=True)
    ]
    if not sure_of_masks and any(example.mask.size for example in examples):
        vetted = [
            example
            if (one * region).sum() >= MOSTLY * one.sum()
            else replace(example, mask=NOTHING)
            for example, one, region in zip(examples, found, whole, strict=True)
        ]
        return start(general, look, vetted, complete, True, flips, selective)
    return Start(examples, teacher, rule, recall, [*map(teacher.drawn, examples)], found, whole)
