_base_ = ["../_base_/datasets/chasedb1.py", "../_base_/methods/unet_supervised.py"]
zoom = 0.707
