# The general model that curvtool ships. It learns from drawn images alone.
_base_ = ["../_base_/runtime.py"]


def scene(share, curve, synthesizer, **options):
    return dict(share=share, curve=curve, synthesizer=dict(type=synthesizer, **options))


trees, walks, meshes = (dict(type=f"Varied{kind}") for kind in ("Trees", "Walks", "Meshes"))
fine = dict(thinnest=(0.7, 1.1), thickest=(1.3, 4))
wide = dict(gap=(25, 90), thinnest=(1.3, 4), thickest=(3, 10))
ragged = dict(thinnest=(1.5, 2.2), thickest=(1.5, 6), jag=(0.25, 0.8))
streets = dict(bend=(0.001, 0.03), fork=(85, 95), wiggle=0.1, thinnest=(2, 5), thickest=(3, 9))
scenes = [
    scene(20, trees, "TubeRenderer", bed=0.1),
    scene(10, dict(trees, gap=(12, 40), **fine), "TubeRenderer", bed=0.6),
    scene(20, dict(walks, gap=(16, 130)), "TubeRenderer", bed=0.1),
    scene(6, dict(walks, gap=(25, 200), **fine), "TubeRenderer", contrast=(3, 60)),
    scene(5, dict(walks, **wide), "TubeRenderer"),
    scene(3, dict(meshes, **wide), "TubeRenderer"),
    scene(6, dict(meshes, gap=(11, 60), thickest=(0.8, 3)), "TubeRenderer"),
    scene(11, dict(walks, gap=(70, 250), **ragged), "FissureRenderer", contrast=(3, 14)),
    scene(2, dict(meshes, gap=(35, 110), **ragged), "FissureRenderer", contrast=(3, 14)),
    scene(3, dict(trees, gap=(35, 120)), "EmbossRenderer", bed=0.3),
    scene(2, dict(walks, gap=(35, 150)), "EmbossRenderer"),
    scene(5, dict(walks, gap=(40, 120), **streets), "RibbonRenderer"),
]
world = dict(type="DrawnImages", scenes="@scenes")
drawings = dict(type="SyntheticSet", images="@world", count=14000)

model = dict(
    type="General",
    channels=1,
    preprocessor=dict(type="Relief"),
    network=dict(type="CurveNet"),
    loss=dict(type="DiceCrossEntropy"),
    specks=False,
)
optim_wrapper = dict(type="AutocastOptimWrapper", optimizer=dict(type="ConvMuon", lr=3e-3))
param_scheduler = [dict(type="WarmCosineLR", warm_up=0.02)]
train_dataloader = dict(
    batch_size=12,
    dataset=dict(
        type="Patches", sources=[dict(type="Bank", folder="@drawings")], size=128, channels=1
    ),
)
train_cfg = dict(type="StepLoop", max_iters=28000)
test_dataloader = None
del scene, trees, walks, meshes, fine, wide, ragged, streets
