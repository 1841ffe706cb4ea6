# What `curvtool fit` runs. It fills in the files. The general model labels the images, a copy of it
# trains on those labels, and that copy labels them again and trains on.
_base_ = ["./runtime.py"]
targets = ["strokes", "profile", "segmenter", "agreement", "feedback"]
test_dataloader = None

general = "general"
complete = False
selective = True
# A model to go on from, in place of the first round.
start_from = None
# These three are read by prediction alone, so changing them trains nothing.
threshold = "@look.threshold"
width_scale = 1.0
sensitivity = 1.0

files = dict(channel=None, stack=None, pixel_size=None)
reading = dict(channel="@files.channel", stack="@files.stack", pixel_size="@files.pixel_size")
traces = dict(type="StrokedFiles", images=[], masks=None, **reading)
unlabelled = dict(type="StrokedFiles", images=[], **reading)
profile = dict(type="Profile", traces="@traces", images="@unlabelled")

look = dict(type="ChooseLook", traces="@traces", general="@general", start_from="@start_from")
channels = "@look.channels"
zoom = "@look.zoom"
windows = dict(type="Windows", images="@unlabelled", zoom="@zoom", channels="@channels")
strokes = dict(
    type="ReadStrokes",
    traces="@traces",
    general="@general",
    look="@look",
    zoom="@zoom",
    complete="@complete",
    selective="@selective",
)

model = dict(
    type="Segmentor",
    channels="@channels",
    zoom="@zoom",
    preprocessor=dict(type="Relief", weights="@look.weights", colours=True),
    network=dict(type="CurveNet", pretrained="@general"),
    data_preprocessor=dict(
        type="BatchAugment",
        transforms=[dict(type="ColourJitter", gamma=0.3, brightness=0.1, noise=0.015)],
    ),
    specks=False,
    threshold="@threshold",
    width_scale="@width_scale",
    sensitivity="@sensitivity",
)
optim_wrapper = dict(type="AutocastOptimWrapper", optimizer=dict(type="ConvMuon", lr=3e-3))
param_scheduler = [dict(type="WarmCosineLR")]
patch_pipeline = [
    dict(type="RandomPatch", rotate=0.5, zoom=(0.8, 1.3), focus=0.5),
    dict(type="RandomFrame", prob=0.04),
    dict(type="RandomSurface"),
]


def loader(labels):
    sources = [dict(type="Bank", folder=labels, part=part) for part in ("traced", "others")]
    patches = dict(type="Patches", size=96, channels="@channels", pipeline="@patch_pipeline")
    return dict(batch_size=8, dataset=dict(patches, sources=sources, shares=["@look.share", 1]))


teacher = dict(general="@general", look="@look", strokes="@strokes", images="@windows")
first_labels = dict(type="StrokeLabels", held_out="hide", **teacher)
first = dict(
    type="Train",
    model="@model",
    optim_wrapper="@optim_wrapper",
    param_scheduler="@param_scheduler",
    train_dataloader=loader("@first_labels"),
    train_cfg=dict(type="StepLoop", max_iters=150),
    scale="@scale",
)
init_from = "@first"
labels = dict(type="StrokeLabels", model="@init_from", held_out="judge", flips=True, **teacher)
train_dataloader = loader("@labels")
train_cfg = dict(type="StepLoop", max_iters=250)

agreement = dict(
    type="TraceAgreement",
    model="@segmenter",
    config="@segmenter.model",
    skeletons="@strokes",
    complete="@complete",
)
feedback = dict(
    type="Feedback",
    labels="@labels",
    files=["@traces", "@unlabelled"],
    model="@segmenter",
    **teacher,
)
del reading, loader, teacher
