# For each data set: the images to trace, in order, and those that --dev holds out and scores.
# The ten traced images of DRIVE and OCTA500 are those of YoloCurvSeg's Table 6. The sizes of the
# training splits and the minutes to annotate one image are from its sections 4.1 and 4.5.
# The fourth and fifth of CHASEDB1, DCA1 and CrackForest are the middle and the last of the training
# images that are neither among the first three nor for development.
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
    traced=["01L", "03R", "07L", "05L", "08R"],
    dev=["09L", "09R", "10L", "10R"],
    images=20,
    skeleton_minutes=3,
    mask_minutes=55,
)
# Four fifths of 1,532 images. Its config names the traced one.
corn = dict(title="CORN", dev_split="val", images=1226, skeleton_minutes=1, mask_minutes=14)
dca1 = dict(
    title="DCA1",
    traced=["57", "16", "32", "35", "79"],
    dev=[str(number) for number in range(80, 101)],
)
crackforest = dict(
    title="CrackForest",
    traced=["001", "012", "025", "016", "030"],
    dev=[f"{number:03}" for number in range(31, 41)],
)
stare = dict(title="STARE", traced=["im0001"], dev=["im0081", "im0082"])

# The sets under Fields. The last quarter of the training half is for development. Of the rest,
# ranked by their masks' share of foreground, those at 3/4, 1/2, 1, 1/4 and 5/8 are traced.
# Where labels have one fixed width, the headline is line F1.
vessmap = dict(
    title="VessMAP",
    traced=["14690", "14787", "13200", "12005", "14121"],
    dev=["17584", "17852", "18035", "2050", "2287"],
)
segroot = dict(
    title="SegRoot",
    traced=[
        "T004_L005_09_05_17",
        "T005_L002_25_04_17",
        "T025_L004_13_04_17",
        "T002_L004_11_04_17",
        "T009_L002_28_03_17",
    ],
    dev=["T028_L001_11_05_17", "T030_L003_27_04_17", "T032_L006_30_03_17"],
)
crack500 = dict(
    title="Crack500",
    traced=[
        "20160222_115233_641_361",
        "20160222_081011_1_361",
        "20160316_144203_1921_721",
        "20160222_165919_641_721",
        "20160222_164021_1281_361",
    ],
    dev=[
        "20160318_181602_641_361",
        "20160321_185518_641_361",
        "20160324_165857_641_361",
        "20160324_170408_1921_721",
        "20160324_173501_641_721",
    ],
)
tomatoveins = dict(
    title="TomatoVeins",
    traced=["leaf09", "leaf07", "leaf01", "leaf06", "leaf05"],
    dev=["leaf11", "leaf14"],
    headline="line_f1",
)
epflroads = dict(
    title="EPFLRoads",
    traced=["satImage_035", "satImage_005", "satImage_031", "satImage_001", "satImage_010"],
    dev=["satImage_040", "satImage_044", "satImage_048"],
)
deepneurite = dict(
    title="DeepNeurite",
    traced=[
        "xonaopt3-PC3-2-37",
        "xonaopt3-PC3-2-39",
        "xonaopt3-PC3-2-1",
        "xonaopt3-PC3-2-32",
        "xonaopt3-PC3-2-34",
    ],
    dev=[
        "xonaopt3-PC3-2-46",
        "xonaopt3-PC3-2-52",
        "xonaopt3-PC3-2-6",
        "xonaopt3-PC3-2-62",
        "xonaopt3-PC3-2-66",
    ],
    headline="line_f1",
)
alizarine = dict(
    title="Alizarine",
    traced=["11", "13", "1", "17", "12"],
    dev=["20", "21", "22"],
    headline="line_f1",
)
