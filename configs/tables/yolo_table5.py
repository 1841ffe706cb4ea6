title = "YoloCurvSeg's Table 5: learning from noisy labels"
datasets = ["octa500", "drive"]
published_scores = ["dice", "assd", "sensitivity", "specificity"]
# The third entry counts the full masks; every other training image has a skeleton.
_noisy = [
    ("GCE", "gce", 0, (80.51, 0.89, 85.27, 97.40), (73.79, 1.73, 79.17, 95.92)),
    ("GCE", "gce", 1, (80.74, 0.86, 82.00, 97.94), (74.42, 1.94, 76.06, 96.75)),
    ("COT", "coteaching", 0, (76.58, 1.31, 88.83, 95.79), (73.32, 2.18, 74.52, 96.71)),
    ("COT", "coteaching", 1, (77.52, 1.28, 88.37, 96.14), (73.82, 2.22, 76.85, 96.40)),
    ("TriNet", "trinet", 0, (77.96, 1.17, 88.18, 96.28), (75.47, 1.76, 82.37, 95.86)),
    ("TriNet", "trinet", 1, (78.17, 1.14, 88.52, 96.28), (75.53, 1.78, 81.41, 96.06)),
    ("CLSLS", "clsls", 0, (80.72, 0.90, 83.77, 97.67), (73.72, 1.76, 78.34, 96.07)),
    ("CLSLS", "clsls", 1, (80.77, 0.84, 82.87, 97.81), (74.25, 1.93, 77.61, 96.39)),
    ("DAST", "dast", 1, (66.20, 2.70, 70.32, 95.94), (76.33, 1.97, 85.17, 95.57)),
]
# Every segmenter takes the paper's steps, so that --scale shortens them all alike.
options = {"train_cfg.max_iters": 30_000}
# The full mask is that of the image which the last two rows use.
_one_mask = {"traces.names": "all", "full_masks": 1, "masked_first": "@traced"}
rows = [
    dict(
        label=f"{name}, 1 mask and skeletons" if masks else f"{name}, skeletons",
        method=method,
        options=_one_mask if masks else dict(traced="all", full_masks=0),
        skeletons="all",
        masks=masks,
        published=dict(octa500=octa500, drive=drive),
    )
    for name, method, masks, octa500, drive in _noisy
] + [
    dict(
        label="YoloCurvSeg, 1 skeleton",
        method="yolo_coarse",
        skeletons=1,
        published=dict(octa500=(85.47, 0.81, 86.27, 98.47), drive=(77.99, 1.71, 73.74, 98.25)),
    ),
    dict(
        label="FS, 1 mask",
        method="paper_supervised",
        options={"labelled.names": "@traced"},
        masks=1,
        published=dict(octa500=(84.60, 0.98, 88.60, 97.93), drive=(76.89, 2.05, 78.51, 97.04)),
    ),
]
