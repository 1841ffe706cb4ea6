# What `curvtool fit` runs: yolo_fast, smaller and shorter, with settings read from the trace.
# It fills in the files.
_base_ = ["./methods/yolo_fast.py"]
full_size = dict(type="TracedFiles", pairs="@traces.pairs")
first_snap = dict(type="Snap", traces="@full_size")
settings = dict(type="TraceSettings", traces="@full_size", snapped="@first_snap", width_scale=1.0)
channels = "@settings.channels"
polarity = "@settings.polarity"
zoom = "@settings.zoom"
label_width = "@settings.label_width"
brush = "@settings.brush"
wear = "@settings.wear"
faintest = "@settings.faintest"
threshold = "@settings.threshold"
# The trace is snapped a second time only if the zoom or the channels change its image.
snapped = dict(earlier="@first_snap")

traces = dict(type="TracedFiles", pairs=[], zoom="@zoom")
unlabelled = dict(type="ImageFiles", paths=[], zoom="@zoom")
test_dataloader = None
model = dict(network=dict(widths=(24, 48, 96)), flips=False)
guide = dict(train_cfg=dict(max_iters=300))
coarse = dict(train_cfg=dict(max_iters=600))
pseudo_labels = dict(pad_first=False)
# One round of self-training, where yolo_fast has two.
init_from = "@coarse"
train_dataloader = dict(dataset=dict(sources=_base_.refined.train_dataloader.dataset.sources))
train_cfg = dict(max_iters=1600)
