# What `curvtool fit --start-from MODEL` runs: one short round, taught by that model.
_base_ = ["./fit.py"]
init_from = "@start_from"
labels = dict(held_out=None, flips=False, rule=(0, 0, 1))
optim_wrapper = dict(optimizer=dict(lr=1.5e-3))
train_dataloader = dict(dataset=dict(shares=[1, 1]))
train_cfg = dict(max_iters=80)
