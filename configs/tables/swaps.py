# The published figures are those of image 10012 in YoloCurvSeg's Table 6.
title = "Backgrounds and synthesizers"
datasets = ["octa500"]
options = {"scale": 0.025, "segmenter.scale": 0.07, "synthetic.count": 16}


def _row(label, options, **more):
    return dict(label=label, method="yolo_coarse", options=options, **more)


rows = [
    _row("inpainter, contrastive", {}, published=dict(octa500=85.47)),
    _row(
        "median, contrastive",
        {"background.type": "MedianBackground", "background.size": 29},
        published=dict(octa500=83.53),
    ),
    _row("none, contrastive", {"background.type": "NoBackground"}),
    _row("inpainter, CycleGAN", {"translator.model.type": "CycleTranslator"}),
    _row("inpainter, sketch", {"translator.train_cfg.max_iters": 1, "translator.select": "last"}),
] + [
    _row(
        f"{kind}, renderer",
        {"synthesizer.type": "FittedRenderer", "background.type": f"{kind}Background"},
    )
    for kind in ("Inpainted", "Texture", "Median", "Gaussian", "LowPass")
]
