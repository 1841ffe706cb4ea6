title = "YoloCurvSeg's Table 3: learning from scribbles, on OCTA500 and CORN"
datasets = ["octa500", "corn"]
published_scores = ["dice", "assd", "sensitivity", "specificity"]
_all = [
    ("pCE", "pce", (67.43, 2.44, 64.35, 97.42), (42.47, 8.01, 66.43, 92.97)),
    ("RW", "random_walker", (61.61, 2.84, 63.69, 95.76), (32.44, 8.40, 51.54, 91.62)),
    ("USTM", "ustm", (71.64, 1.74, 74.06, 96.78), (40.70, 8.93, 70.57, 91.49)),
    ("S2L", "scribble2label", (69.75, 2.37, 74.56, 96.08), (41.47, 8.81, 71.14, 91.40)),
    ("MLoss", "mumford_shah", (72.26, 1.96, 73.40, 97.08), (45.34, 6.53, 79.01, 91.55)),
    ("EM", "entropy_min", (71.10, 1.86, 77.87, 95.94), (41.19, 7.18, 82.55, 89.23)),
    ("Dense CRF", "dense_crf", (71.95, 1.99, 72.33, 97.18), (42.56, 8.55, 63.62, 93.46)),
    ("Gated CRF", "gated_crf", (70.31, 2.73, 66.05, 97.87), (45.24, 7.64, 58.86, 95.12)),
    ("AC", "active_contour", (70.15, 1.89, 72.09, 96.70), (41.49, 7.91, 61.02, 93.51)),
    ("DBDM", "dbdm", (71.52, 1.95, 74.59, 96.65), (43.78, 7.66, 59.67, 94.49)),
    ("Tree Energy", "tree_energy", (72.21, 2.12, 72.05, 97.31), (51.22, 5.29, 82.47, 93.04)),
    ("YoloCurvSeg", "yolo_coarse", (85.24, 0.87, 84.21, 98.70), (72.15, 3.53, 68.99, 98.96)),
]
_one = [
    ("pCE", "pce", (68.19, 3.07, 65.70, 97.36), (37.74, 12.14, 34.79)),
    ("RW", "random_walker", (62.13, 3.69, 64.78, 95.68), (23.54, 17.10, 27.32, 94.86)),
    ("USTM", "ustm", (67.13, 3.07, 66.53, 96.89), (42.55, 8.86, 58.13, 94.24)),
    ("S2L", "scribble2label", (66.70, 2.67, 75.88, 94.87), (39.65, 9.71, 39.07, 97.39)),
    ("MLoss", "mumford_shah", (67.19, 2.90, 68.02, 96.62), (39.45, 10.35, 51.03, 94.53)),
    ("EM", "entropy_min", (67.70, 2.86, 70.19, 96.32), (38.40, 10.95, 39.97, 96.80)),
    ("Dense CRF", "dense_crf", (68.77, 2.88, 66.85, 97.30), (35.49, 10.99, 43.62, 95.14)),
    ("Gated CRF", "gated_crf", (69.16, 2.49, 69.75, 96.86), (38.23, 11.42, 34.54, 97.99)),
    ("AC", "active_contour", (65.94, 3.82, 59.26, 98.03), (37.51, 11.21, 40.88, 96.67)),
    ("DBDM", "dbdm", (66.35, 2.80, 74.17, 95.09), (41.09, 8.26, 53.37, 94.71)),
    ("Tree Energy", "tree_energy", (64.98, 3.30, 67.83, 95.97), (53.52, 7.18, 57.05, 97.25)),
    ("YoloCurvSeg", "yolo_coarse", (85.47, 0.81, 86.27, 98.47), (71.45, 4.01, 69.25, 98.85)),
]
# Every segmenter takes the paper's steps, so that --scale shortens them all alike.
options = {"train_cfg.max_iters": 30_000}
rows = [
    dict(
        label=f"{name}, {size}",
        method=method,
        options=traced,
        skeletons=count,
        published=dict(octa500=first, corn=second),
    )
    for size, count, traced, figures in [
        ("all", "all", dict(traced="all"), _all),
        ("one", 1, {}, _one),
    ]
    for name, method, first, second in figures
] + [
    dict(
        label="FS, all",
        method="paper_supervised",
        masks="all",
        published=dict(octa500=(88.93, 0.60, 90.63, 98.71), corn=(67.19, 3.83, 67.60, 98.44)),
    ),
    dict(
        label="FS, one",
        method="paper_supervised",
        options={"labelled.names": "@traced"},
        masks=1,
        published=dict(octa500=(84.60, 0.98, 88.89, 97.93), corn=(43.23, 10.09, 55.99, 95.03)),
    ),
]
