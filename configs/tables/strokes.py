title = "From no trace to every mask, on twelve data sets"
datasets = [
    *("drive", "octa500", "chasedb1", "dca1", "crackforest", "vessmap", "segroot", "crack500"),
    *("tomatoveins", "epflroads", "deepneurite", "alizarine"),
]
traces = 3
rows = [
    dict(label="no trace", method="general"),
    dict(label="twelve strokes", method="fit", strokes=12),
    # It shares its first three runs with the row above.
    dict(label="twelve strokes, five traced images", method="fit", strokes=12, traces=5),
    dict(label="half a trace", method="fit", half=True, traces=1),
    dict(label="whole trace", method="fit"),
    dict(
        label="twelve strokes and 24 corrections",
        method="fit",
        strokes=12,
        corrections=24,
        traces=1,
    ),
    dict(label="full supervision", method="fit", masks="all", options={"scale": 2}),
    dict(label="Convpaint's recipe (VGG16, CatBoost)", method="convpaint", strokes=12, traces=1),
]
