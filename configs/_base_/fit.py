# What `curvtool fit` runs: yolo_fast at half its steps. It fills in the files, and reads
# `width_scale`, `faintest` and these three from the trace.
_base_ = ["./methods/yolo_fast.py"]
channels = 3
polarity = "dark"
zoom = 1.0
traces = dict(type="TracedFiles", pairs=[], zoom="@zoom")
unlabelled = dict(type="ImageFiles", paths=[], zoom="@zoom")
test_dataloader = None
coarse = dict(train_cfg=dict(max_iters=1000))
train_cfg = dict(max_iters=1200)
