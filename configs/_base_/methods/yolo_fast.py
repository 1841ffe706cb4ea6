# Our recipe from scratch: measure the trace, render, let a guide turn the trace
# into a mask, train, then self-train twice.
_base_ = ["./synthesis.py", "./small_unet.py"]

jitter = dict(type="ColourJitter", gamma=0.6, noise=0.015)
cut = dict(type="RandomPatch", rotate=0.5, zoom=(0.75, 1.4), focus=0.5)
model = dict(
    network=dict(widths=(48, 64, 128), fold=2),
    data_preprocessor=dict(transforms=[jitter]),
    threshold="@threshold",
    flips=True,
)
# The probability above which a pixel is foreground.
threshold = 0.6
# How much paint, shade and stain to put on patches: 1 for a rough surface, such as a road.
wear = 0.0
patch_pipeline = [cut, dict(type="RandomFrame"), dict(type="RandomSurface", wear="@wear")]
curve = dict(type="FittedCurves")
background = dict(type="TextureBackground")
# The least contrast of synthetic curves, as a share of the traced ones'.
faintest = 0.8
synthesizer = dict(type="FittedRenderer", contrast=["@faintest", 1.6])
# Labels are this many times as wide as the measured curves. `brush` is their least radius.
label_width = 1.12
brush = 0.0
measurement = dict(label_width="@label_width", brush="@brush")
bank_side = 256
backgrounds = dict(count=40)
curves = dict(count=120)
synthetic = dict(count=120)
preview = dict(measurement="@measurement")

patches = dict(type="Patches", size=96, channels="@channels", pipeline="@patch_pipeline")
guide = dict(
    type="Train",
    model=dict(
        type="Guide",
        channels="@channels",
        preprocessor=dict(type="LocalContrast"),
        network=dict(_base_.model.network, widths=(24, 48, 96), fold=2),
        data_preprocessor=dict(type="BatchAugment", transforms=[jitter]),
    ),
    optim_wrapper="@optim_wrapper",
    param_scheduler="@param_scheduler",
    train_dataloader=dict(
        batch_size=8,
        dataset=dict(patches, sources=["@offline"], pipeline=[cut, dict(type="DrawTrace")]),
    ),
    train_cfg=dict(type="StepLoop", max_iters=400),
    scale="@scale",
)
trace_labels = dict(type="TraceLabels", model="@guide", measurement="@measurement")
traced = dict(type="Bank", folder="@trace_labels")
coarse = dict(
    type="Train",
    model="@model",
    init_from="@load_from",
    optim_wrapper="@optim_wrapper",
    param_scheduler="@param_scheduler",
    train_dataloader=dict(
        batch_size=8, dataset=dict(patches, sources=["@offline", traced], shares=[1, 1])
    ),
    train_cfg=dict(type="StepLoop", max_iters=1500),
    scale="@scale",
)
pseudo_labels = dict(
    type="ConnectedLabels",
    model="@coarse",
    images="@unlabelled",
    skeletons="@skeletons",
    side=768,
    flips=True,
    pad_first=True,
)


def self_training(labels, patches=patches, traced=traced):
    sources = ["@offline", traced, dict(type="Bank", folder=labels)]
    return dict(batch_size=8, dataset=dict(patches, sources=sources, shares=[2, 2, 3]))


refined = dict(
    coarse,
    init_from="@coarse",
    train_dataloader=self_training("@pseudo_labels"),
    train_cfg=dict(type="StepLoop", max_iters=2000),
)
refined_labels = dict(pseudo_labels, model="@refined")

init_from = "@refined"
train_dataloader = self_training("@refined_labels")
train_cfg = dict(type="StepLoop", max_iters=3000)
del cut, jitter, patches, traced, self_training
