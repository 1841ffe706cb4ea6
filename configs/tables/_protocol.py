# For each data set: the images to trace, in order, and those that --dev holds out and scores.
# The ten traced images of DRIVE and OCTA500 are those of YoloCurvSeg's Table 6. The sizes of the
# training splits and the minutes to annotate one image are from its sections 4.1 and 4.5.
drive = dict(
    title="DRIVE",
    traced=["25", "21", "38", "22", "24", "27", "29", "33", "39", "40"],
    dev=["26", "28", "30", "34", "36"],
    images=20,
    skeleton_minutes=3.5,
    mask_minutes=62,
)
octa500 = dict(
    title="OCTA500",
    traced=[str(10000 + number) for number in (12, 3, 42, 43, 50, 102, 149, 175, 184, 199)],
    dev_split="val",
    images=200,
    skeleton_minutes=4.5,
    mask_minutes=48,
)
chasedb1 = dict(
    title="CHASEDB1",
    traced=["01L", "03R", "07L"],
    dev=["09L", "09R", "10L", "10R"],
    images=20,
    skeleton_minutes=3,
    mask_minutes=55,
)
# Four fifths of 1,532 images. Its config names the traced one.
corn = dict(title="CORN", dev_split="val", images=1226, skeleton_minutes=1, mask_minutes=14)
dca1 = dict(title="DCA1", traced=["57", "16", "32"], dev=[str(number) for number in range(80, 101)])
crackforest = dict(
    title="CrackForest",
    traced=["001", "012", "025"],
    dev=[f"{number:03}" for number in range(31, 41)],
)
stare = dict(title="STARE", traced=["im0001"], dev=["im0081", "im0082"])
