# Co-teaching (Han et al. 2018).
_base_ = ["./noisy.py"]
# Near the share of wrong pixels. The usual 0.2 is more than all the curves, and loses most.
method = dict(type="PeerTeaching", networks=2, forget=0.05)
segmenter = dict(type="TrainBaseline", method="@method")
