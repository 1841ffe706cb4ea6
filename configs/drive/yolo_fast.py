_base_ = ["../_base_/datasets/drive.py", "../_base_/methods/yolo_fast.py"]
label_width = 1.25
threshold = 0.5
