# The active contour loss (Chen et al. 2019).
_base_ = ["./pce.py"]
method = dict(type="Regularized", regularizer=dict(type="ActiveContour"), factor=0.1)
segmenter = dict(type="TrainBaseline", method="@method")
