# Plain cross-entropy on widened skeletons, which the noisy-label methods build on.
_base_ = ["./common.py"]
# How many of the traced images have their full mask instead, and which come first for that.
full_masks = 1
masked_first = []
annotations = dict(
    type="Skeletons",
    traces=dict(
        type="NoisyMasks",
        traces="@traces",
        radius=1.5,
        full_masks="@full_masks",
        first="@masked_first",
    ),
    channels="@channels",
)
