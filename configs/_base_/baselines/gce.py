# Generalized cross-entropy (Zhang and Sabuncu 2018).
_base_ = ["./noisy.py"]
model = dict(loss=dict(_delete_=True, type="GeneralizedCrossEntropy"))
