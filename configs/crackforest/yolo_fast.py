_base_ = ["../_base_/datasets/crackforest.py", "../_base_/methods/yolo_fast.py"]
width_scale = 1.85
faintest = 0.5
