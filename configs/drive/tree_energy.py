_base_ = ["../_base_/datasets/drive.py", "../_base_/baselines/tree_energy.py"]
