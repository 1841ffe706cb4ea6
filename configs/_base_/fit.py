# What `curvtool fit` runs: yolo_fast, smaller and shorter. It fills in the files, and reads
# `width_scale`, `brush`, `wear`, `faintest`, `threshold`, `level_edges` and these three from
# the trace.
_base_ = ["./methods/yolo_fast.py"]
channels = 3
polarity = "dark"
zoom = 1.0
traces = dict(type="TracedFiles", pairs=[], zoom="@zoom")
unlabelled = dict(type="ImageFiles", paths=[], zoom="@zoom")
test_dataloader = None
model = dict(network=dict(widths=(24, 48, 96)), flips=False)
guide = dict(train_cfg=dict(max_iters=300))
coarse = dict(train_cfg=dict(max_iters=600))
# One round of self-training, where yolo_fast has two.
init_from = "@coarse"
train_dataloader = dict(dataset=dict(sources=_base_.refined.train_dataloader.dataset.sources))
train_cfg = dict(max_iters=1600)
