# The network, augmentation, optimizer and steps that all baselines share.
_base_ = ["../runtime.py", "../methods/small_unet.py"]
custom_imports = dict(imports=["curvtool.baselines"])

model = dict(
    network=dict(widths=(24, 48, 96), fold=2),
    loss=dict(type="DiceCrossEntropy", cross_entropy=1.0, dice=0.0),
)
train_dataloader = dict(
    batch_size=8,
    dataset=dict(
        type="Patches",
        sources=[dict(type="Bank", folder="@annotations")],
        size=96,
        channels="@channels",
        pipeline="@patch_pipeline",
    ),
)
train_cfg = dict(type="StepLoop", max_iters=3000)
