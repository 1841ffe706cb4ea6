title = "YoloCurvSeg's Table 4: learning from scribbles, on DRIVE and CHASEDB1"
datasets = ["drive", "chasedb1"]
published_scores = ["dice", "assd", "sensitivity", "specificity"]
_all = [
    ("pCE", "pce", (62.59, 4.60, 76.24, 91.92), (55.20, 10.09, 71.90, 92.80)),
    ("RW", "random_walker", (42.13, 9.86, 63.58, 83.86), (39.34, 14.23, 70.88, 85.00)),
    ("USTM", "ustm", (62.52, 4.71, 73.89, 92.41), (56.74, 7.43, 74.27, 92.87)),
    ("S2L", "scribble2label", (56.81, 5.71, 67.63, 91.85), (61.75, 7.28, 75.32, 94.45)),
    ("MLoss", "mumford_shah", (58.62, 4.65, 80.09, 88.91), (63.82, 5.74, 87.21, 93.02)),
    ("EM", "entropy_min", (61.64, 5.19, 61.00, 95.79), (54.37, 9.23, 82.04, 90.30)),
    ("Dense CRF", "dense_crf", (58.88, 4.23, 74.65, 90.68), (56.48, 9.23, 74.05, 92.47)),
    ("Gated CRF", "gated_crf", (47.81, 8.46, 49.09, 93.59), (51.54, 9.69, 82.20, 88.93)),
    ("AC", "active_contour", (62.41, 5.39, 68.02, 94.07), (54.89, 9.48, 62.69, 94.69)),
    ("DBDM", "dbdm", (64.18, 3.36, 69.50, 94.45), (53.87, 10.25, 77.47, 91.82)),
    ("Tree Energy", "tree_energy", (60.21, 6.50, 66.37, 93.81), (73.07, 3.71, 73.32, 97.30)),
    ("YoloCurvSeg", "yolo_coarse", (78.30, 1.59, 74.37, 98.23), (78.32, 3.22, 82.16, 97.83)),
]
_one = [
    ("pCE", "pce", (55.84, 4.59, 80.92, 86.83), (52.62, 9.07, 63.52)),
    ("RW", "random_walker", (39.43, 13.62, 62.16, 82.06), (40.41, 13.38, 72.93, 84.98)),
    ("USTM", "ustm", (56.07, 6.57, 64.90, 92.31), (50.73, 15.65, 63.00, 92.95)),
    ("S2L", "scribble2label", (54.96, 5.74, 70.39, 89.94), (54.66, 10.56, 71.51, 92.68)),
    ("MLoss", "mumford_shah", (55.94, 5.78, 69.05, 90.80), (53.05, 9.46, 66.46, 93.15)),
    ("EM", "entropy_min", (47.89, 7.06, 52.86, 91.67), (52.26, 9.48, 75.75, 90.63)),
    ("Dense CRF", "dense_crf", (53.14, 5.67, 68.66, 89.33), (52.15, 12.91, 63.37, 93.56)),
    ("Gated CRF", "gated_crf", (40.80, 9.78, 69.68, 79.80), (47.54, 11.30, 72.24, 89.31)),
    ("AC", "active_contour", (53.73, 6.31, 70.21, 88.57), (52.54, 10.91, 70.71, 91.92)),
    ("DBDM", "dbdm", (52.99, 7.03, 66.62, 90.03), (53.29, 11.42, 59.26, 94.98)),
    ("Tree Energy", "tree_energy", (51.09, 6.19, 72.76, 86.78), (67.20, 5.69, 67.25, 97.40)),
    ("YoloCurvSeg", "yolo_coarse", (77.99, 1.71, 73.74, 98.25), (78.20, 2.86, 83.83, 97.60)),
]
# Every segmenter takes the paper's steps, so that --scale shortens them all alike.
options = {"train_cfg.max_iters": 30_000}
rows = [
    dict(
        label=f"{name}, {size}",
        method=method,
        options=traced,
        skeletons=count,
        published=dict(drive=first, chasedb1=second),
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
        published=dict(drive=(81.84, 1.19, 81.99, 97.90), chasedb1=(81.29, 2.45, 85.21, 98.07)),
    ),
    dict(
        label="FS, one",
        method="paper_supervised",
        options={"labelled.names": "@traced"},
        masks=1,
        published=dict(drive=(76.89, 2.05, 78.51, 97.04), chasedb1=(66.00, 6.51, 71.39, 96.16)),
    ),
]
