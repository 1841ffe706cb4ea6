_base_ = ["../_base_/datasets/crackforest.py", "../_base_/methods/yolo_fast.py"]
width_scale = 1.0
brush = 1.4
wear = 1.0
threshold = 0.5
faintest = 0.5
