# The stages of every one-skeleton method. Each is built only if something refers to it.
_base_ = ["../runtime.py"]
targets = ["preview", "segmenter", "agreement"]

# The side of the banks' pictures; None for the whole traced image.
bank_side = None

skeletons = dict(type="Skeletons", traces="@traces", channels="@channels")
snapped = dict(type="Snap", traces=dict(type="Bank", folder="@skeletons"))
measurement = dict(type="Measure", skeletons="@skeletons", zoom="@zoom")
curves = dict(
    type="CurveBank", generator="@curve", skeletons="@skeletons", count=200, side="@bank_side"
)
backgrounds = dict(
    type="BackgroundBank",
    extractor="@background",
    skeletons="@skeletons",
    count=32,
    side="@bank_side",
)
# Training on `online` in place of `offline` synthesizes afresh for each batch.
online = dict(
    type="SyntheticImages", backgrounds="@backgrounds", curves="@curves", synthesizer="@synthesizer"
)
synthetic = dict(type="SyntheticSet", images="@online", count="@synthetic_count")
offline = dict(type="Bank", folder="@synthetic")

preview = dict(type="Preview", skeletons="@skeletons", images="@online")
agreement = dict(
    type="TraceAgreement", model="@segmenter", config="@segmenter.model", skeletons="@skeletons"
)
