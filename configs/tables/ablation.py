title = "curvtool fit at 0.4 of its steps, and without each of its parts"
datasets = ["octa500", "chasedb1", "dca1"]
options = {"scale": 0.4}
_coarse, _fine = "coarse.train_dataloader.dataset.shares", "train_dataloader.dataset.shares"
_hard = dict(type="PseudoLabels", model="@coarse", images="@unlabelled", flips=True)
_changes = {
    "all parts": {},
    "no guide": {"trace_labels.measured_share": 1},
    "synthetic images for the guide only": {_coarse: [0, 1], _fine: [0, 2, 3]},
    "no unlabelled images": {_fine: [1, 1, 0]},
    "the traced image alone": {_coarse: [0, 1], _fine: [0, 1, 0]},
    "no frames": {"patch_pipeline.1.prob": 0},
    "no mottle, blur or sharpening": {"patch_pipeline.2.prob": 0},
    "hard pseudo-labels": {"pseudo_labels": _hard},
    "widths as measured": {"label_width": 1.0, "brush": 0.0},
    "AdamW": {"optim_wrapper.optimizer": dict(type="AdamW", lr=4e-3, fused=True)},
}
rows = [dict(label=label, method="fit", options=change) for label, change in _changes.items()]
