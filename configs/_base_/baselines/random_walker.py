# Full supervision by the labels that a random walker spreads from the scribbles (Grady 2006).
_base_ = ["./pce.py"]
walks = dict(type="RandomWalks", scribbles="@annotations")
train_dataloader = dict(dataset=dict(sources=[dict(type="Bank", folder="@walks")]))
