title = "YoloCurvSeg's Table 6: median backgrounds against the inpainter's"
datasets = ["octa500", "drive"]
published_scores = ["dice", "assd"]
# "overall" is the mean over the same ten images, and shares their runs.
traces = 10
# The traced image, and the figures with a median filter and with the inpainter.
_octa500 = [
    ("10003", (83.46, 1.03), (84.94, 0.87)),
    ("10012", (83.53, 1.03), (85.47, 0.81)),
    ("10042", (82.97, 1.11), (85.16, 0.87)),
    ("10043", (83.08, 1.11), (85.17, 0.87)),
    ("10050", (82.93, 1.11), (85.08, 0.87)),
    ("10102", (82.86, 1.11), (84.97, 0.86)),
    ("10149", (83.10, 1.04), (85.27, 0.84)),
    ("10175", (83.19, 1.07), (85.17, 0.85)),
    ("10184", (82.82, 1.09), (85.17, 0.84)),
    ("10199", (82.58, 1.13), (85.09, 0.88)),
    ("overall", (83.05, 1.08), (85.15, 0.86)),
]
_drive = [
    ("21", (73.84, 1.73), (77.57, 1.46)),
    ("22", (71.39, 2.20), (77.38, 1.67)),
    ("24", (73.14, 1.85), (77.41, 1.81)),
    ("25", (73.24, 2.01), (77.99, 1.71)),
    ("27", (73.69, 1.88), (77.86, 1.59)),
    ("29", (74.61, 1.91), (77.66, 2.11)),
    ("33", (74.30, 1.80), (77.44, 1.39)),
    ("38", (73.96, 1.75), (77.74, 1.59)),
    ("39", (73.99, 2.25), (77.59, 2.19)),
    ("40", (71.31, 2.53), (77.53, 2.13)),
    ("overall", (73.35, 1.99), (77.61, 1.77)),
]
rows = [
    dict(
        label=f"{kind}, {traced}",
        method="yolo_coarse",
        options=options if traced == "overall" else dict(options, traced=[traced]),
        datasets=[dataset],
        published={dataset: figures},
    )
    for dataset, size, images in [("octa500", 29, _octa500), ("drive", 31, _drive)]
    for traced, median, inpainted in images
    for kind, options, figures in [
        ("Median", {"background.type": "MedianBackground", "background.size": size}, median),
        ("Inpainter", {}, inpainted),
    ]
]
