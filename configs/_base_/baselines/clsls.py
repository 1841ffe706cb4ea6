# Confident learning with spatial label smoothing (Zhang et al. 2020): a teacher, then a student.
_base_ = ["./noisy.py"]
teacher = dict(
    type="Train",
    model="@model",
    train_dataloader={{_base_.train_dataloader}},
    optim_wrapper="@optim_wrapper",
    param_scheduler="@param_scheduler",
    train_cfg="@train_cfg",
    scale="@scale",
)
smoothed = dict(type="SmoothedLabels", teacher="@teacher", labels="@annotations")
train_dataloader = dict(dataset=dict(sources=[dict(type="Bank", folder="@smoothed")]))
