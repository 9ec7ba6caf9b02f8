"""The reports of a run and of an annotation, in a real browser."""

import json
from collections import Counter
from functools import partial

import pandas as pd
import pytest
from samples import MARKUP, TINY, motif_rows, write_set, write_table

import pvgenome
from pvgenome.genome._summary import densities, summary, with_orders
from pvgenome.plots import repeats_page


def test_the_report_shows_the_run_and_its_wrong_records(browser, tmp_path):
    labels = ("$\\plain$", MARKUP)
    data = write_set(tmp_path / "<i>set", *(motif_rows(range(start, start + 64), labels) for start in (0, 64, 128)))
    rows = [(f"<r{n}>", *row) for n, row in enumerate([*motif_rows(range(128, 168), labels), ("ACGT", MARKUP)])]
    (test_file,) = data.glob("test*")
    write_table(test_file, rows, "id,sequence,label")
    model = pvgenome.train(data, overrides=TINY, epochs=2, out="run", progress=False)
    browser.open(tmp_path / "run/report.html")
    metrics, cells = json.loads((tmp_path / "run/metrics.json").read_bytes()), browser.texts("td")
    assert {*labels, *(f"{metrics['test'][key]:.3f}" for key in ("mcc", "kmer_mcc"))} <= set(cells)
    assert "<i>set" in browser.texts("h1")[0]
    assert browser.texts("code") == [metrics["data"]["fingerprint"]]
    assert browser.texts("pre") == [(tmp_path / "run/config.yaml").read_text()]
    assert browser.each("img", "e.naturalWidth > 0") == [True] * 6

    calls = model.predict(test_file).label
    wrong = {(id_, true, call) for (id_, _, true), call in zip(rows, calls, strict=True) if true != call}
    assert {tuple(row[:3]) for row in browser.table("The wrong records")[1:]} == wrong
    saved = pd.read_csv(browser.download("a[download]", tmp_path / "wrong-calls.csv"))
    assert set(zip(saved.id, saved.given, saved.label, strict=True)) == wrong
    confusions = {(true, call): int(count) for true, call, count, _ in browser.table("The largest confusions")[1:]}
    assert confusions == Counter(record[1:] for record in wrong)
    quality, _, errors, chance = browser.texts(".findings li")
    assert f"{len(rows) - len(wrong)} of its {len(rows)} calls" in quality
    assert f"{MARKUP} left unclassified (1 of 21)" in errors
    assert "no better than chance" in chance
    assert browser.fits_a_narrow_window()


def open_annotation(browser, folder, lengths, rows):
    repeats = with_orders(pd.DataFrame(rows, columns=["contig", "start", "end", "label"]))
    totals = summary(repeats, lengths.sum())
    page = repeats_page(totals, lengths, partial(densities, repeats), genome="g.fa", library=MARKUP)
    (folder / "report.html").write_text(page, encoding="utf-8")
    browser.open(folder / "report.html")


def test_the_annotation_shows_where_the_repeats_of_20_chromosomes_lie(browser, tmp_path):
    names = [MARKUP, *(f"chr{number}" for number in range(2, 21))]
    lengths = pd.Series([50_000_000, *[100_000_000] * 19, 20_000], [*names, "chrM"])
    rows = [(name, 0, 25_000_000, "LTR/Gypsy") for name in names] + [("chr2", 60_000_000, 80_000_000, "Unknown")]
    open_annotation(browser, tmp_path, lengths, rows)
    assert browser.texts(".findings li") == [
        "Repeats cover 26.7% of the 1,950,020,000 bases in 21 contigs.",
        "Transposable elements with a class cover 25.6% of the genome. The largest order is LTR, with 25.6%, "
        "and the largest superfamily is LTR/Gypsy, with 25.6%.",
        "Repeats of no sure class cover 1.0%, which is 4% of all repeats.",
    ]
    assert browser.table("By order")[1] == ["LTR", "20", "500,000,000", "25.64"]
    assert browser.texts(".track b") == [*names, "chrM"]
    assert browser.texts(".track small")[1].startswith("100 Mb, 45.0% repeats")
    widths = browser.each(".track svg", "e.getBoundingClientRect().width")
    assert widths[0] == pytest.approx(widths[1] / 2, abs=1)
    browser.each(".track:nth-child(2 of .track) svg", "e.scrollIntoView({block: 'center'})")
    seen = """[0.1, 0.4, 0.7, 0.9].map(at => {
        const box = e.getBoundingClientRect(), top = document.elementFromPoint(box.x + at * box.width, box.y + 9)
        return top === e ? null : top.textContent })"""
    assert browser.each(".track:nth-child(2 of .track) svg", seen) == [["LTR", None, "Unknown", None]]
    assert not browser.texts("img")
    assert browser.fits_a_narrow_window()


def test_100_000_contigs_share_a_chart_and_no_repeats_need_none(browser, tmp_path):
    lengths = pd.Series(2000, [f"c{number}" for number in range(100_000)])
    open_annotation(browser, tmp_path, lengths, [(name, 0, 1000, "Satellite") for name in lengths.index[::5]])
    (chart,) = browser.texts(".track")
    assert chart.startswith("100,000 short contigs")
    assert "200 Mb, 10.0% repeats" in chart
    open_annotation(browser, tmp_path, lengths, [])
    assert browser.texts(".findings li, .track") == ["No repeat was found in the 200,000,000 bases in 100,000 contigs."]
