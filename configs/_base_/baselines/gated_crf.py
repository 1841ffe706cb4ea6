# The gated CRF loss (Obukhov et al. 2019).
_base_ = ["./pce.py"]
# With the usual factor of 0.1, it finds no vessel in a fundus image.
method = dict(type="Regularized", regularizer=dict(type="GatedCRF"), factor=0.03)
segmenter = dict(type="TrainBaseline", method="@method")
