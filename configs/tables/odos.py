# The published figures are the F1 of the ODoS paper's Table 1.
title = "ODoS + IterNet on a short schedule, and what each group of channels gives"
datasets = ["drive", "stare", "chasedb1"]


def _ablation(label, options):
    options = {"train_cfg.max_iters": 400, **options}
    return dict(label=label, method="odos_iternet_fast", options=options, datasets=["drive"])


rows = [
    dict(
        label="ODoS",
        method="odos_iternet_fast",
        published=dict(drive=82.6, stare=81.9, chasedb1=78.4),
    ),
    _ablation("400 steps: all of ODoS", {}),
    _ablation("400 steps: image and steps", {"model.preprocessor.parts": ["image", "steps"]}),
    _ablation("400 steps: image alone", {"model.preprocessor.parts": ["image"]}),
    _ablation("400 steps: LIOT", {"model.preprocessor.type": "LIOT"}),
]
