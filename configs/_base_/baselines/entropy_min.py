# Entropy minimization (Grandvalet and Bengio 2004).
_base_ = ["./pce.py"]
method = dict(type="Regularized", regularizer=dict(type="Entropy"), factor=0.1)
segmenter = dict(type="TrainBaseline", method="@method")
