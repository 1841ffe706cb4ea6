# The published figures are YoloCurvSeg's: its fine U-Net, and its U-Net with all masks.
# That of CHASEDB1 is 97.63% of 81.29, and that of DCA1 the mean of its three traces.
title = "One trace, between a ridge filter and full supervision"
datasets = ["drive", "octa500", "chasedb1", "dca1", "crackforest"]
traces = 3
_fine = dict(drive=79.78, octa500=86.23, chasedb1=79.36, dca1=74.23)
_supervised = dict(drive=81.84, octa500=88.93, chasedb1=81.29, dca1=79.16)
rows = [
    dict(label="Sato filter", method="sato", masks=1),
    dict(label="curvtool fit", method="fit", skeletons=1, published=_fine),
    dict(label="yolo_fast", method="yolo_fast", skeletons=1, published=_fine),
    dict(label="unet_supervised", method="unet_supervised", masks="all", published=_supervised),
]
