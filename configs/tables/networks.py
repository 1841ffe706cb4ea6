title = "Every network, with full masks, on one short schedule"
datasets = ["drive"]
options = {
    "train_cfg.max_iters": 200,
    "train_dataloader.dataset.size": 64,
    # Muon's step on the transformers' wide matrices would cost a CPU more than the network.
    "optim_wrapper.optimizer": dict(type="AdamW", lr=1e-3, fused=True),
}
_networks = "UNet IterNet CS2Net UTNet EfficientUNet TransformerUNet MedFormer SwinUNet TransUNet"
rows = [
    dict(label=name, method="unet_supervised", options={"model.network": dict(type=name)})
    for name in _networks.split()
]
