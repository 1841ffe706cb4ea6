# The dense CRF loss (Tang et al. 2018). The factor is 2e-9 on a sum over a halved 513 px patch.
_base_ = ["./pce.py"]
method = dict(type="Regularized", regularizer=dict(type="DenseCRF"), factor=1.5)
segmenter = dict(type="TrainBaseline", method="@method")
