from dataclasses import replace

import pytest

from curvtool.errors import InputError
from curvtool.imaging.images import write_image
from curvtool.tables.runs import Planner
from curvtool.tables.spec import TABLES, Protocol, Row, load_table
from tests.toy import drawn

PROTOCOL = dict(drive=dict(traced=["25", "26"], dev=["27", "99"]))
SATO, FIT = dict(label="floor", method="sato"), dict(label="fit", method="fit")
UNET = dict(label="unet", method="unet_supervised")


@pytest.fixture
def write(tmp_path):
    def write(**entries):
        entries = dict(datasets=["drive"], rows=[UNET], protocol=PROTOCOL) | entries
        (tmp_path / "mine.py").write_text("".join(f"{k} = {v!r}\n" for k, v in entries.items()))
        return tmp_path / "mine.py"

    return write


def runs_of(path, options=None, **more):
    cells = Planner(load_table(path), options or {}, **more).cells()
    assert not [cell.error for cell in cells if cell.error]
    return [cell.runs for cell in cells]


def test_every_row_of_every_shipped_table_resolves(drive):
    seen = set()
    for path in sorted(TABLES.glob("[!_]*.py")):
        table, rows = load_table(path), []
        for row in table.rows:
            own = {key: value for key, value in row.options.items() if key != "traced"}
            if row.method and (recipe := (row.method, repr(own), row.corrections)) not in seen:
                seen.add(recipe)
                rows.append(
                    replace(row, options=own, datasets=(row.datasets or table.datasets)[-1:])
                )
        protocol = dict.fromkeys(table.datasets, Protocol())
        options = table.options | {"data": dict(type="DRIVE"), "traced": ["25"]}
        cells = Planner(replace(table, rows=rows, protocol=protocol, options=options), {}).cells()
        assert not [(path.name, cell.row.label, cell.error) for cell in cells if not cell.runs]
    assert len(seen) > 40


def test_a_row_is_repeated_only_over_what_it_reads(write, drive):
    sato, unet, fit = runs_of(write(rows=[SATO, UNET, FIT], traces=2, seeds=2))
    assert [(run.traced, run.seed) for run in sato] == [("25", None), ("26", None)]
    assert [(run.traced, run.seed) for run in unet] == [("", 0), ("", 1)]
    assert [(run.traced, run.seed) for run in fit] == [("25", 0), ("25", 1), ("26", 0), ("26", 1)]


def test_rows_of_strokes_share_only_the_runs_that_are_the_same(write, drive):
    changes = [
        dict(strokes=12, traces=2),
        dict(strokes=12),
        dict(strokes=12, corrections=24),
        dict(half=True),
        {},
        dict(masks="all", traces=2),
        dict(method="general", traces=2),
    ]
    path = write(rows=[FIT | change | dict(label=str(change)) for change in changes])
    more, *others = runs_of(path)
    assert [len(runs) for runs in (more, *others)] == [2, 1, 1, 1, 1, 1, 1]
    assert more[0].name == others[0][0].name
    assert len({runs[0].name for runs in others}) == len(others)
    assert others[1][0].config["labelled"]["names"] == ["25", "26"]
    assert {row.traces for row in load_table(path).repeated(1, None).rows} == {None}


def test_a_runs_name_changes_with_what_it_reads_and_nothing_else(write, drive):
    def names(options=None):
        return [runs[0].name for runs in runs_of(path, options)]

    def changed(options=None):
        return [old != new for old, new in zip(before, names(options), strict=True)]

    path = write(rows=[SATO, UNET, FIT])
    before = names()
    assert changed({"width_scale": 0.9}) == [False, False, True]
    assert changed({"threshold": 0.4}) == [False, False, True]
    assert changed({"model.flips": True}) == [False, True, True]
    assert changed({"train_cfg.max_iters": 4}) == [False, True, True]
    write_image(drive / "test/images/01_test.tif", drawn(7)[0])
    assert changed() == [True, True, True]


def test_scale_multiplies_each_scale_of_a_row(write, drive):
    row = dict(label="a", method="yolo_coarse", options={"scale": 0.5, "segmenter.scale": 0.25})
    [[run], [fit]] = runs_of(write(rows=[row, FIT]), scale=0.5)
    assert (run.config["scale"], run.config["segmenter"]["scale"]) == (0.25, 0.125)
    assert fit.fit_options == {"scale": 0.5}


def test_a_method_without_a_config_is_joined_to_the_data_set(write, drive, tmp_path):
    (tmp_path / "short.py").write_text(
        '_base_ = ["{{$CURVTOOL_CONFIGS:}}/_base_/methods/unet_supervised.py"]\n'
        "train_cfg = dict(max_iters=7)\n"
    )
    rows = [dict(label="own", method="short.py"), dict(label="base", method="paper_supervised")]
    [[own], [base]] = runs_of(write(rows=rows))
    assert own.config["train_cfg"]["max_iters"] == 7
    assert base.config["optim_wrapper"]["optimizer"]["type"] == "SGD"
    assert own.config["data"] == base.config["data"] == dict(type="DRIVE")


def test_an_option_that_nothing_reads_is_refused(write, drive):
    with pytest.raises(InputError, match="sede: no row reads it; did you mean seed"):
        runs_of(write(), {"sede": 1})
    rows = [UNET | dict(options={"hole_radius": 3}), SATO]
    unet, sato = Planner(load_table(write(rows=rows)), {}).cells()
    assert "nothing in this run reads 'hole_radius'" in unet.error
    assert sato.runs


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        (dict(seed=2), "unknown entry 'seed'; did you mean seeds"),
        (dict(datasets="drive"), "datasets='drive': must be a list"),
        (dict(rows=[dict(method="fit")]), "row 1: needs a label"),
        (dict(rows=[UNET, UNET]), "two rows are labelled 'unet'"),
        (dict(rows=[UNET | dict(invert=True)]), "for method='fit' alone"),
        (dict(rows=[UNET | dict(strokes=12)]), "half and strokes are for"),
        (dict(rows=[FIT | dict(masks="all", half=True)]), "leaves no trace"),
        (dict(rows=[FIT | dict(erase=12)]), "erase=12"),
        (dict(rows=[FIT | dict(published=dict(drvie=80))]), "drvie is named"),
        (dict(rows=[FIT | dict(published=dict(drive=(80, 1)))]), "more figures than"),
    ],
)
def test_a_mistake_in_a_table_is_named(write, entries, message):
    with pytest.raises(InputError, match=f"mine.py: .*{message}"):
        load_table(write(**entries))


def test_rows_are_chosen_by_label_or_method():
    table = load_table("yolo_table4")
    chosen = table.selected(["drive"], ["pce", "fs*all"])
    assert [row.label for row in chosen.rows] == ["pCE, all", "pCE, one", "FS, all"]
    with pytest.raises(InputError, match="did you mean FS, all"):
        table.selected(rows=["FS all"])


def test_annotation_time_counts_each_image_once():
    protocol = Protocol(images=20, skeleton_minutes=3.5, mask_minutes=62)
    assert Row("a", skeletons="all", masks=1).annotation_minutes(protocol) == 19 * 3.5 + 62
    assert Row("a", masks="all").annotation_minutes(protocol) == 20 * 62
    assert Row("a").annotation_minutes(protocol) is None
