# Co-teaching (Han et al. 2018).
_base_ = ["./noisy.py"]
method = dict(type="PeerTeaching", networks=2, forget=0.2)
segmenter = dict(type="TrainBaseline", method="@method")
