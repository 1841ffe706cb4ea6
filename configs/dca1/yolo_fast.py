_base_ = ["../_base_/datasets/dca1.py", "../_base_/methods/yolo_fast.py"]
zoom = 0.55
width_scale = 0.92
