title = "YoloCurvSeg's Table 8: coronary angiograms"
datasets = ["dca1"]
published_scores = ["dice", "assd"]
# The traced image, and the figures of the coarse stage, of its full mask, and of the fine stage.
_images = [
    ("16", (69.81, 6.06), (59.02, 8.07), (73.66, 4.51)),
    ("32", (69.96, 5.71), (48.92, 15.18), (73.80, 4.31)),
    ("57", (70.68, 5.71), (26.05, 20.59), (75.23, 3.82)),
]
rows = [
    dict(
        label=f"{kind}, {traced}",
        method=method,
        options=dict(options, traced=[traced]),
        published=dict(dca1=figures),
    )
    for traced, coarse, one_mask, fine in _images
    for kind, method, options, figures in [
        ("Coarse", "yolo_coarse", {}, coarse),
        ("Fine", "yolo_fine", {}, fine),
        ("FS", "paper_supervised", {"labelled.names": "@traced"}, one_mask),
    ]
] + [dict(label="FS, all", method="paper_supervised", published=dict(dca1=(79.16, 3.32)))]
