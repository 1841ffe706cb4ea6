_base_ = ["../_base_/datasets/octa500.py", "../_base_/methods/yolo_fast.py"]
label_width = 1.0
brush = 0.8
# One device made all the images, so their brightness varies little.
jitter = dict(type="ColourJitter", gamma=0.15, brightness=0.1, noise=0.015)
model = dict(data_preprocessor=dict(transforms=["@jitter"]))
refined = dict(train_cfg=dict(max_iters=1000))
train_cfg = dict(max_iters=1500)
