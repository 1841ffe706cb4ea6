"""The rows that YoloCurvSeg's Tables 3 and 4 share."""

METHODS = {
    "pCE": "pce",
    "RW": "random_walker",
    "USTM": "ustm",
    "S2L": "scribble2label",
    "MLoss": "mumford_shah",
    "EM": "entropy_min",
    "Dense CRF": "dense_crf",
    "Gated CRF": "gated_crf",
    "AC": "active_contour",
    "DBDM": "dbdm",
    "Tree Energy": "tree_energy",
    "YoloCurvSeg": "yolo_coarse",
    "FS": "paper_supervised",
}


def scribble_rows(datasets, with_all, with_one):
    """With all images annotated, and with one. Each gives a method's figures on each data set."""
    weak = {"all": dict(skeletons="all", options=dict(traced="all")), "one": dict(skeletons=1)}
    full = {"all": dict(masks="all"), "one": dict(masks=1, options={"labelled.names": "@traced"})}
    rows = [
        dict(
            label=f"{name}, {size}",
            method=METHODS[name],
            published=dict(zip(datasets, figures, strict=True)),
            **(full if name == "FS" else weak)[size],
        )
        for size, lines in (("all", with_all), ("one", with_one))
        for name, *figures in lines
    ]
    return sorted(rows, key=lambda row: "masks" in row)  # Full supervision comes last.
