# TriNet (Zhang et al. 2020).
_base_ = ["./noisy.py"]
method = dict(type="PeerTeaching", networks=3, forget=0.05)
segmenter = dict(type="TrainBaseline", method="@method")
