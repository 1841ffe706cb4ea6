# YoloCurvSeg's coarse stage, as published. docs/yolocurvseg.md lists the departures.
_base_ = ["./synthesis.py", "./paper_unet.py"]

curve = "@paper_curve"
background = dict(type="InpaintedBackground")
synthesizer = dict(type="LearnedSynthesizer")
train_dataloader = dict(dataset=dict(sources=["@offline"]))
# The last two are ours. They drown the faint marks that a translator leaves along its curves.
model = dict(
    data_preprocessor=dict(
        transforms=[
            dict(type="RotateFlip"),
            dict(type="BezierIntensity", prob=0.9),
            dict(type="Mottle"),
            dict(type="ColourJitter", noise=0.02),
        ]
    )
)


def adam(lr, betas):
    optimizer = dict(type="Adam", lr=lr, betas=betas, fused=True)
    return dict(type="AutocastOptimWrapper", optimizer=optimizer)


# Section 3.2.3.
inpainter = dict(
    type="Train",
    model=dict(
        type="Inpainter",
        weights=None,  # A published LaMa file, in place of starting from scratch.
        perceptual=dict(network="resnet50.a1_in1k", weights=None),
        lambda_l1=10,
        data_preprocessor=dict(
            type="BatchAugment",
            transforms=[dict(type="ColourJitter", gamma=0.1, brightness=0.2, colour=0.05)],
        ),
    ),
    train_dataloader=dict(
        batch_size=8,
        dataset=dict(
            type="Patches",
            sources=[dict(type="Bank", folder="@skeletons")],
            size=256,
            channels="@channels",
            pipeline=[
                dict(type="IgnoreNearSkeleton", radius="@hole_radius"),
                dict(type="RandomPatch", rotate=0.5),
                dict(type="RandomHoles"),
            ],
        ),
    ),
    optim_wrapper=dict(generator=adam(1e-3, (0.9, 0.999)), discriminator=adam(1e-4, (0.9, 0.999))),
    param_scheduler=[dict(type="WarmCosineLR")],
    train_cfg=dict(type="StepLoop", max_iters=5000),
    scale="@scale",
)

# Section 3.3: 300 epochs of 100 pairs.
translator = dict(
    type="TrainTranslator",
    model=dict(type="ContrastiveTranslator"),
    train_dataloader=dict(
        batch_size=1,
        dataset=dict(
            type="Patches",
            sources=[dict(type="SyntheticImages", backgrounds="@backgrounds", curves="@curves")],
            real=dict(type="Bank", folder="@skeletons"),
            size="@paper_crop",
            channels="@channels",
        ),
    ),
    optim_wrapper=dict(generator=adam(1e-4, (0.5, 0.999)), discriminator=adam(1e-4, (0.5, 0.999))),
    param_scheduler=[dict(type="CosineAnnealingLR")],
    train_cfg=dict(type="StepLoop", max_iters=30_000),
    scale="@scale",
)
del adam
