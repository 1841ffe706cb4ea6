title = "yolo_fast at 0.15 of its steps, and without each of its parts"
datasets = ["octa500", "chasedb1", "dca1"]
options = {"scale": 0.15}
_hard = dict(type="PseudoLabels", images="@unlabelled", flips=True)


def _shares(coarse, later):
    key = "train_dataloader.dataset.shares"
    return {f"coarse.{key}": coarse, f"refined.{key}": later, key: later}


_changes = {
    "all parts": {},
    "no guide": {"trace_labels.measured_share": 1},
    "synthetic images for the guide only": _shares([0, 1], [0, 2, 3]),
    "no unlabelled images": _shares([1, 1], [1, 1, 0]),
    "the traced image alone": _shares([0, 1], [0, 1, 0]),
    "no frames": {"patch_pipeline.1.prob": 0},
    "no mottle, blur or sharpening": {"patch_pipeline.2.prob": 0},
    "hard pseudo-labels": {
        "pseudo_labels": dict(_hard, model="@coarse"),
        "refined_labels": dict(_hard, model="@refined"),
    },
    "widths as measured": {"label_width": 1.0, "brush": 0.0},
    "AdamW": {"optim_wrapper.optimizer": dict(type="AdamW", lr=4e-3, fused=True)},
}
rows = [dict(label=label, method="yolo_fast", options=change) for label, change in _changes.items()]
