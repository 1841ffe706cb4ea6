_base_ = ["../_base_/datasets/corn.py", "../_base_/methods/yolo_fast.py"]
threshold = 0.5
