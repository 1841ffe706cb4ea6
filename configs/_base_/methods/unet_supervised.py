# Full supervision on a short schedule.
_base_ = ["../runtime.py", "./small_unet.py"]
train_dataloader = dict(
    batch_size=8,
    dataset=dict(
        type="Patches",
        sources=["@labelled"],
        size=96,
        channels="@channels",
        pipeline="@patch_pipeline",
    ),
)
train_cfg = dict(type="StepLoop", max_iters=4000)
patch_pipeline = [dict(type="RandomPatch", rotate=0.5, zoom=(0.8, 1.3), focus=0.5)]
