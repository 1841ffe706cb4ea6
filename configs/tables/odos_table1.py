# Compare Dice (the paper's F1) alone: its other columns do not follow one protocol.
title = "The ODoS paper's Table 1"
datasets = ["drive", "stare", "chasedb1"]
published_scores = ["dice", "accuracy", "sensitivity", "specificity"]


def _rival(network, **more):
    """On the image alone, with the schedule of ODoS + IterNet."""
    options = {"model.network": dict(type=network), "model.preprocessor.parts": ["image"]}
    return dict(label=network, method="odos_iternet", options=options, **more)


rows = [
    _rival(
        "TransformerUNet",
        published=dict(
            drive=(51.9, 94.6, 52.7, 95.6),
            stare=(54.6, 92.2, 56.3, 94.2),
            chasedb1=(15.8, 87.0, 17.4, 92.5),
        ),
    ),
    _rival(
        "SwinUNet",
        published=dict(
            drive=(67.1, 92.5, 7.0, 94.2),
            stare=(62.3, 93.3, 56.7, 98.4),
            chasedb1=(62.6, 95.4, 60.5, 97.8),
        ),
    ),
    _rival(
        "TransUNet",
        published=dict(
            drive=(9.9, 12.6, 5.3, 95.4),
            stare=(57.6, 86.5, 53.4, 96.5),
            chasedb1=(12.9, 88.9, 11.3, 95.1),
        ),
    ),
    dict(
        label="LIOT + IterNet",
        method="liot_iternet",
        published=dict(
            drive=(81.4, 95.3, 81.1, 97.4),
            stare=(81.0, 96.0, 81.6, 97.7),
            chasedb1=(78.3, 96.9, 79.3, 98.0),
        ),
    ),
    dict(
        label="ODoS + IterNet",
        method="odos_iternet",
        published=dict(
            drive=(82.6, 96.9, 82.8, 98.3),
            stare=(81.9, 97.3, 82.3, 98.7),
            chasedb1=(78.4, 97.0, 80.7, 98.2),
        ),
    ),
]
