title = "How much the choice of the traced image matters"
datasets = ["drive"]
traces = 10
rows = [dict(label="curvtool fit", method="fit")]
