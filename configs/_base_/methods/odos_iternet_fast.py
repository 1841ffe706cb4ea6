# ODoS + IterNet in minutes on a CPU: half the width, one level fewer, and batch normalisation.
_base_ = ["./unet_supervised.py"]
model = dict(
    preprocessor=dict(type="ODoS"),
    network=dict(
        _delete_=True, type="IterNet", widths=(16, 32, 64, 128), batch_norm=True, dropout=0
    ),
)
train_dataloader = dict(batch_size=6)
train_cfg = dict(max_iters=1000)
