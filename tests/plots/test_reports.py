"""The report of a run, in a real browser."""

import json
import re
from collections import Counter

import numpy as np
import pandas as pd
from samples import MARKUP, TINY, motif_rows, write_set, write_table

import pvgenome
from pvgenome import plots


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


def test_a_call_that_refines_its_label_is_not_listed_as_wrong(browser, tmp_path):
    labels = "LTR/Gypsy", "DNA/hAT"
    train, valid, test = (
        motif_rows(range(start, start + size), labels) for start, size in ((0, 240), (300, 40), (400, 40))
    )
    test = [(text, {0: "LTR", 1: "LINE/L1"}.get(at, label)) for at, (text, label) in enumerate(test)]
    model = pvgenome.train(
        write_set(tmp_path / "set", train, valid, test), overrides=TINY, epochs=8, out="run", progress=False
    )
    assert model.predict([text for text, _ in test[:2]], threshold=0).label.tolist() == list(labels)
    browser.open(tmp_path / "run/report.html")
    given = [row[1] for row in browser.table("The wrong records")[1:]]
    assert ("LINE/L1" in given, "LTR" in given) == (True, False)


def test_a_large_matrix_keeps_its_headers_in_view_and_shows_one_error_in_thousands(browser, tmp_path):
    counts = 5000 * np.eye(55, dtype=np.int64)
    counts[54, 0] = 1
    matrix = plots.html_confusion(counts, [f"family {number}" for number in range(55)])
    (tmp_path / "page.html").write_text(plots.html_page("Matrix", [matrix]), encoding="utf-8")
    browser.open(tmp_path / "page.html", 600, 500)
    browser.each(".matrix tr:last-child td:last-child", "e.scrollIntoView({block: 'end', inline: 'end'})")
    on_top = "{ const r = e.getBoundingClientRect(); return e.contains(document.elementFromPoint(r.x + 5, r.y + 5)) }"
    assert browser.each("thead th:last-child, tbody tr:last-child th", on_top) == [True, True]
    (colour,) = browser.each("tbody tr:last-child td:first-of-type", "getComputedStyle(e).backgroundColor")
    assert min(map(int, re.findall(r"\d+", colour))) < 140
