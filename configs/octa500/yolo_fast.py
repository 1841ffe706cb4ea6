_base_ = ["../_base_/datasets/octa500.py", "../_base_/methods/yolo_fast.py"]
width_scale = 1.12
