# Divergence-aware selective training (Yang et al. 2022). Half of the patches are clean.
_base_ = ["./noisy.py"]
method = dict(type="DAST")
segmenter = dict(type="TrainBaseline", method="@method")
annotations = dict(traces=dict(needs_both=True))
train_dataloader = dict(
    dataset=dict(
        sources=[
            dict(type="CleanOrNoisy", folder="@annotations", clean=True),
            dict(type="CleanOrNoisy", folder="@annotations", clean=False),
        ]
    )
)
