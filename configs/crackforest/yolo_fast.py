_base_ = ["../_base_/datasets/crackforest.py", "../_base_/methods/yolo_fast.py"]
label_width = 1.0
brush = 1.4
wear = 1.0
threshold = 0.5
faintest = 0.5
