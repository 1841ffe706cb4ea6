# A network and an optimizer that learn in minutes on a CPU.
model = dict(
    type="Segmentor",
    channels="@channels",
    zoom="@zoom",
    preprocessor=dict(type="LocalContrast"),
    network=dict(
        type="UNet",
        widths=(16, 32, 64, 128),
        dropout=(),
        bias=False,
        upsample="nearest",
        head_size=1,
    ),
    loss=dict(type="DiceCrossEntropy"),
    data_preprocessor=dict(
        type="BatchAugment", transforms=[dict(type="ColourJitter", noise=0.015)]
    ),
)
optim_wrapper = dict(type="AutocastOptimWrapper", optimizer=dict(type="ConvMuon", lr=8e-3))
param_scheduler = [dict(type="WarmCosineLR")]
patch_pipeline = [dict(type="RandomPatch", rotate=0.5, zoom=(0.8, 1.3))]
