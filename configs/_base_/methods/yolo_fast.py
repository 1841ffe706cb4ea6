# Our recipe, and that of `curvtool fit`: measure the trace, render, let a guide turn the trace
# into a mask, train, then self-train.
_base_ = ["./synthesis.py", "./small_unet.py"]

jitter = dict(type="ColourJitter", gamma=0.6, noise=0.015)
cut = dict(type="RandomPatch", rotate=0.5, zoom=(0.75, 1.4), focus=0.5)
model = dict(
    network=dict(widths=(32, 64, 128), fold=2),
    data_preprocessor=dict(transforms=[jitter]),
    threshold="@threshold",
    level_edges="@level_edges",
)
# For smooth dark curves. Bright or ragged ones take 0.5.
threshold = 0.6
# How firmly bright curves are drawn out to one level of brightness.
level_edges = 0.0
patch_pipeline = [cut, dict(type="RandomFrame")]
curve = dict(type="FittedCurves")
background = dict(type="TextureBackground")
# The least contrast of synthetic curves, as a share of the traced ones'.
faintest = 0.8
synthesizer = dict(type="FittedRenderer", contrast=["@faintest", 1.6])
# Labels are this many times as wide as the measured curves, plus `band` pixels on each side.
width_scale = 1.12
band = 0.0
measurement = dict(width_scale="@width_scale", band="@band")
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
        network=dict(
            type="UNet",
            widths=(24, 48, 96),
            fold=2,
            dropout=(),
            bias=False,
            upsample="nearest",
            head_size=1,
        ),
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
    optim_wrapper="@optim_wrapper",
    param_scheduler="@param_scheduler",
    train_dataloader=dict(
        batch_size=8, dataset=dict(patches, sources=["@offline", traced], shares=[1, 1])
    ),
    train_cfg=dict(type="StepLoop", max_iters=800),
    scale="@scale",
)
pseudo_labels = dict(
    type="ConnectedLabels",
    model="@coarse",
    images="@unlabelled",
    skeletons="@skeletons",
    side=768,
    flips=True,
)

init_from = "@coarse"
train_dataloader = dict(
    batch_size=8,
    dataset=dict(
        patches,
        sources=["@offline", traced, dict(type="Bank", folder="@pseudo_labels")],
        shares=[2, 2, 3],
    ),
)
train_cfg = dict(type="StepLoop", max_iters=3300)
del cut, jitter, patches, traced
