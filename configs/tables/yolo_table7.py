title = "YoloCurvSeg's Table 7: networks with all masks, and in the fine stage with one skeleton"
datasets = ["octa500", "corn", "drive"]
published_scores = ["dice", "assd"]
_supervised = [
    ("U-Net", "unet_paper_supervised", (88.93, 0.60), (67.19, 3.83), (81.84, 1.19)),
    ("EfficientUNet", "efficientunet_supervised", (87.72, 0.63), (64.87, 2.85), (81.98, 1.20)),
    ("CS2-Net", "cs2net_supervised", (89.49, 0.52), (63.57, 3.21), (82.38, 1.12)),
    ("SwinUNet", "swinunet_supervised", (87.52, 0.60), (60.82, 3.82)),
    ("TransUNet", "transunet_supervised", (89.23, 0.53), (68.55, 3.26), (82.32, 1.18)),
    ("UTNet", "utnet_supervised", (87.60, 0.60), (62.68, 4.21), (79.98, 1.37)),
    ("MedFormer", "medformer_supervised", (89.02, 0.54), (62.17, 3.72), (81.63, 1.23)),
]
_fine = [
    ("U-Net", "yolo_fine", (86.23, 0.78), (73.91, 3.58), (79.78, 1.27)),
    ("TransUNet", "yolo_fine_transunet", (86.78, 0.73), (74.22, 3.39), (80.33, 1.41)),
    ("CS2-Net", "yolo_fine_cs2net", (86.70, 0.74), (74.55, 3.06), (80.20, 1.30)),
]
rows = [
    dict(
        label=f"{name}, {kind}",
        method=method,
        datasets=datasets[: len(figures)],
        published=dict(zip(datasets, figures, strict=False)),
        **labels,
    )
    for kind, labels, group in [
        ("FS", dict(masks="all"), _supervised),
        ("fine stage", dict(skeletons=1), _fine),
    ]
    for name, method, *figures in group
]
