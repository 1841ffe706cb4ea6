# The tree energy loss (Liang et al. 2022).
_base_ = ["./pce.py"]
method = dict(type="TreeEnergy")
segmenter = dict(type="TrainBaseline", method="@method")
