# Plain cross-entropy on widened skeletons, which the noisy-label methods build on.
_base_ = ["./common.py"]
# How many of the traced images have their full mask instead, and which come first for that.
full_masks = 1
masked_first = []
# In pixels. Of 1, 1.5 and 2, this overlaps the masks of DRIVE's training images best.
skeleton_radius = 2.0
annotations = dict(
    type="Skeletons",
    traces=dict(
        type="NoisyMasks",
        traces="@traces",
        radius="@skeleton_radius",
        full_masks="@full_masks",
        first="@masked_first",
    ),
    channels="@channels",
)
