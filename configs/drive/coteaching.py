_base_ = ["../_base_/datasets/drive.py", "../_base_/baselines/coteaching.py"]
# The image that the data set usually traces gets the full mask.
masked_first = {{_base_.traced}}
traced = "all"
