# Our recipe, and that of `curvtool fit`: measure the trace, render, train, then self-train.
_base_ = ["./synthesis.py", "./small_unet.py"]

model = dict(network=dict(widths=(24, 48, 96), fold=2))
model["data_preprocessor"] = dict(transforms=[dict(type="ColourJitter", gamma=0.6, noise=0.015)])
patch_pipeline = [dict(type="RandomPatch", rotate=0.5, zoom=(0.75, 1.4), focus=0.5)]
curve = dict(type="FittedCurves")
background = dict(type="TextureBackground")
# The least contrast of synthetic curves, as a share of the traced ones'.
faintest = 0.8
synthesizer = dict(type="FittedRenderer", contrast=["@faintest", 1.6])
# Labels are this many times as wide as the measured curves.
width_scale = 1.0
measurement = dict(width_scale="@width_scale")
bank_side = 256
backgrounds = dict(count=40)
curves = dict(count=120)
synthetic = dict(count=120)
preview = dict(measurement="@measurement")

patches = dict(type="Patches", size=96, channels="@channels", pipeline="@patch_pipeline")
coarse = dict(
    type="Train",
    model="@model",
    optim_wrapper="@optim_wrapper",
    param_scheduler="@param_scheduler",
    train_dataloader=dict(
        batch_size=8,
        dataset=dict(
            patches, sources=["@offline", dict(type="Bank", folder="@measurement")], shares=[1, 1]
        ),
    ),
    train_cfg=dict(type="StepLoop", max_iters=2000),
    scale="@scale",
)
trace_labels = dict(type="TraceLabels", model="@coarse", measurement="@measurement")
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
        sources=[
            "@offline",
            dict(type="Bank", folder="@trace_labels"),
            dict(type="Bank", folder="@pseudo_labels"),
        ],
        shares=[1, 1, 2],
    ),
)
train_cfg = dict(type="StepLoop", max_iters=2400)
del patches
