# The network, augmentation, optimizer and steps that all baselines share.
# For the paper's optimizer, augmentation and schedule, give these to --cfg-options:
#   'optim_wrapper.optimizer=dict(type=SGD,lr=0.01,momentum=0.9,weight_decay=1e-4)'
#   'param_scheduler=[dict(type=PolyLR,power=0.9)]'
#   'patch_pipeline=[dict(type=RandomPatch,flip=False)]'
#   'model.data_preprocessor.transforms=[dict(type=RotateFlip),dict(type=BezierIntensity,prob=0.9)]'
#   train_cfg.max_iters=30000 train_dataloader.batch_size=12 train_dataloader.dataset.size=576
# The teacher of clsls has a loader of its own, teacher.train_dataloader.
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
