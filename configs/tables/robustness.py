title = "curvtool fit on a hurried trace, and on altered images"
datasets = ["drive"]
rows = [
    dict(label="as is", method="fit"),
    dict(label="12% erased", method="fit", erase=0.12),
    dict(label="rescaled x2", method="fit", rescale=2),
    dict(label="rescaled x0.7", method="fit", rescale=0.7),
    dict(label="inverted", method="fit", invert=True),
]
