_base_ = ["../_base_/datasets/crackforest.py", "../_base_/methods/yolo_fast.py"]
width_scale = 1.25
band = 0.47
threshold = 0.5
faintest = 0.5
