# Scribble2Label (Lee and Jeong 2020).
_base_ = ["./pce.py"]
method = dict(type="Scribble2Label", scribbles="@annotations")
segmenter = dict(type="TrainBaseline", method="@method")
train_dataloader = dict(dataset=dict(sources=[dict(type="LocatedBank", folder="@annotations")]))
