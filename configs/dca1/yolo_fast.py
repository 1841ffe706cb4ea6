_base_ = ["../_base_/datasets/dca1.py", "../_base_/methods/yolo_fast.py"]
zoom = 0.55
label_width = 0.92
