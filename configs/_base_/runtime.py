# What every method shares. A string '@name' stands for the entry `name`, after --cfg-options.
seed = 0
# MMEngine's `randomness.seed` is another name for `seed`.
randomness = dict(seed=None, deterministic=False)
# A factor on every training stage's steps and crop side: 0.1 fits a CPU.
scale = 1.0
# The stages to build, with all that they refer to.
targets = ["segmenter"]

custom_hooks = []
default_hooks = dict(
    logger=dict(type="LoggerHook", interval=50, log_metric_by_epoch=False),
    checkpoint=dict(type="CheckpointHook"),
    visualization=dict(type="ValidationHook"),
)
visualizer = dict(type="Visualizer", vis_backends=[dict(type="LocalVisBackend")])
# The weights that training starts from. Where the final segmenter starts from an earlier stage
# (`init_from`), that stage starts from these.
load_from = None
init_from = "@load_from"
val_dataloader = dict()
val_evaluator = dict()
test_evaluator = dict(type="CurveMetric")

segmenter = dict(
    type="Train",
    model="@model",
    train_dataloader="@train_dataloader",
    optim_wrapper="@optim_wrapper",
    param_scheduler="@param_scheduler",
    train_cfg="@train_cfg",
    val_dataloader="@val_dataloader",
    val_evaluator="@val_evaluator",
    custom_hooks="@custom_hooks",
    default_hooks="@default_hooks",
    visualizer="@visualizer",
    init_from="@init_from",
    scale="@scale",
)
