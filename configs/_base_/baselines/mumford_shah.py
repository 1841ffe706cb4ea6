# The Mumford-Shah loss (Kim and Ye 2019). The factor is 1e-6 on a sum over 12 patches of 256 px.
_base_ = ["./pce.py"]
method = dict(type="Regularized", regularizer=dict(type="MumfordShah"), factor=0.8)
segmenter = dict(type="TrainBaseline", method="@method")
