_base_ = ["../_base_/datasets/chasedb1.py", "../_base_/methods/yolo_fast.py"]
zoom = 0.65
label_width = 0.94
trace_labels = dict(measured_share=0)
curves = dict(count=300)
synthetic = dict(count=400)
coarse = dict(train_cfg=dict(max_iters=3000))
refined = dict(train_cfg=dict(max_iters=4500))
train_cfg = dict(max_iters=10000)
