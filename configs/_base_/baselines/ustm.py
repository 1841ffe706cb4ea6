# An uncertainty-aware, transformation-consistent mean teacher (Liu et al. 2022).
_base_ = ["./pce.py"]
method = dict(type="USTM")
segmenter = dict(type="TrainBaseline", method="@method")
