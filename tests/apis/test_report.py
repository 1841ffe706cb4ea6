import re

import numpy as np

from curvtool.apis.distributions import distributions
from curvtool.apis.record import Record, Result
from curvtool.apis.report import MAX_PICTURED, Entry, Report


def test_a_histogram_counts_each_defined_value_once_and_mixes_no_units():
    rows = [dict(length_um=value, tortuosity=1.0) for value in (5, None, 1, 2, 9)]
    [pixels, lengths] = distributions([*rows, dict(length_px=700), dict(length_px=800)])
    assert (pixels.column, pixels.median, lengths.column) == ("length_px", 750, "length_um")
    assert (lengths.counts, lengths.edges) == ([1, 1, 0, 0, 1, 0, 0, 1], list(range(1, 10)))
    assert (lengths.median, lengths.lowest, lengths.highest) == (3.5, 2, 4)


def test_each_of_a_thousand_images_is_plotted_and_leads_to_a_picture(tmp_path):
    report, columns = Report(), ["length_px", "mean_width_px", "area_fraction", "branch_points"]
    for number, values in enumerate(np.random.default_rng(0).random((1000, 4)).tolist()):
        result = Result(f"<b>#{'long_' * 40}{number}", "", "", "", "", "")
        row = dict(zip(columns, values, strict=True), tortuosity=None)
        report.add(Entry(result, "9x9", values[0], "px", row, ["data:,", "data:,"]))
    record = Record("1", "now", "", dict(folder="m", weights_sha256="0"), {})
    report.write(tmp_path / "report.html", record, [])
    text = (tmp_path / "report.html").read_text()
    assert text.count("<svg") == 4 and "<b>" not in text
    assert sum(map(int, re.findall(r"<title>(\d+) from", text))) == 4 * 1000
    links = set(re.findall(r'href="([^"]+)"', text))
    assert len(links) == 1000
    assert sum(link.startswith("overlays/%3Cb%3E%23long") for link in links) == 1000 - MAX_PICTURED
