# What `curvtool fit` runs: yolo_fast, smaller and shorter. It fills in the files, and reads
# `width_scale`, `band`, `faintest`, `threshold`, `level_edges` and these three from the trace.
_base_ = ["./methods/yolo_fast.py"]
channels = 3
polarity = "dark"
zoom = 1.0
traces = dict(type="TracedFiles", pairs=[], zoom="@zoom")
unlabelled = dict(type="ImageFiles", paths=[], zoom="@zoom")
test_dataloader = None
model = dict(network=dict(widths=(24, 48, 96)))
guide = dict(train_cfg=dict(max_iters=300))
coarse = dict(train_cfg=dict(max_iters=600))
train_cfg = dict(max_iters=1600)
