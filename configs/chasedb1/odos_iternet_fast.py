_base_ = ["../_base_/datasets/chasedb1.py", "../_base_/methods/odos_iternet_fast.py"]
zoom = 0.707
