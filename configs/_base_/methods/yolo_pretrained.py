# Full supervision, starting from the segmenter that learned on synthetic images (section 4.5).
_base_ = ["./with_coarse.py"]
init_from = "@coarse"
train_dataloader = dict(dataset=dict(sources=["@labelled"]))
coarse = dict(model="@model", init_from="@load_from")
