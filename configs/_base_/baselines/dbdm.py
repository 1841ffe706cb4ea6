# Dual branches with dynamically mixed pseudo-labels (Luo et al. 2022).
_base_ = ["./pce.py"]
method = dict(type="DBDM")
segmenter = dict(type="TrainBaseline", method="@method")
