"""The report of an annotation, in a real browser."""

from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from samples import MARKUP
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select

import pvgenome
from pvgenome.genome._summary import densities, summary, with_orders
from pvgenome.plots import FamilyTables, Methods, repeats_page

EXAMPLES = Path(__file__).parents[2] / "examples"


def open_annotation(browser, folder, lengths, rows, tables=None):
    repeats = with_orders(pd.DataFrame(rows, columns=["contig", "start", "end", "label"]))
    masked = repeats.groupby("contig").bases.sum().reindex(lengths.index, fill_value=0).astype(int)
    contigs, methods = pd.DataFrame({"length": lengths, "masked": masked}), Methods(MARKUP, MARKUP, MARKUP, [MARKUP])
    page = repeats_page(summary(repeats, lengths.sum()), contigs, partial(densities, repeats), tables, methods)
    (folder / "report.html").write_text(page, encoding="utf-8")
    browser.open(folder / "report.html")


def saved(browser, folder, name):
    """A chart's SVG or TSV."""
    stem, _, form = name.rpartition(".")
    path = browser.download(f"[data-name='{stem}'] button:nth-child({1 + (form == 'tsv')})", folder / name)
    return pd.read_csv(path, sep="\t") if form == "tsv" else ElementTree.parse(path).getroot()


def test_it_shows_how_much_and_where_for_20_chromosomes(browser, tmp_path):
    names = [MARKUP, "=chr2", *(f"chr{number}" for number in range(3, 21))]
    lengths = pd.Series([50_000_000, *[100_000_000] * 19, 20_000], [*names, "chrM"])
    rows = [(name, 0, 25_000_000, "LTR/Gypsy") for name in names] + [("=chr2", 60_000_000, 80_000_000, "Unknown")]
    rows += [("chr3", 30_000_000, 30_000_039, "LTR"), ("chr3", 40_000_000, 40_003_900, "Retroposon/SVA")]
    open_annotation(browser, tmp_path, lengths, rows)
    assert browser.texts(".findings li") == [
        "Repeats cover 26.67% of the 1,950,020,000 bases in 21 contigs.",
        "Transposable elements with a class cover 25.64% of the genome. The largest order is LTR, with 25.64%, "
        "and the largest superfamily is LTR/Gypsy, with 25.64%.",
        "Repeats of no sure class cover 1.03%, which is 3.8% of all repeats.",
    ]
    assert browser.table("How much")[1:7] == [
        ["LTR", "21", "500,000,039", "25.64"],
        ["Gypsy", "20", "500,000,000", "25.64"],
        ["no superfamily", "1", "39", "0.0000020"],
        ["Unknown", "1", "20,000,000", "1.03"],
        ["Retroposon", "1", "3,900", "0.00020"],
        ["SVA", "1", "3,900", "0.00020"],
    ]
    assert f"is {MARKUP}, with 50.00% repeats" in browser.one("body").text
    assert not browser.texts("img, h1 b, pre b, #methods b, #density b, #contigs b")

    browser.each("#density svg", "e.scrollIntoView()")
    (box,) = browser.each("#density .bars[fill='#999999']:not([d=''])", "e.getBoundingClientRect().toJSON()")
    browser.touch([(box["x"] + 1, box["y"] + 5)])
    assert browser.one("#density output").text == "=chr2:60,000,001-60,500,000\nall: 100%\nUnknown: 100%"
    browser.one("#density svg").send_keys(Keys.ARROW_LEFT)
    assert browser.one("#density output").text == "=chr2:59,500,001-60,000,000\nall: 0%"
    table = saved(browser, tmp_path, "density.tsv")
    assert ((table.end - table.start) * table.LTR / 100).sum() == pytest.approx(500_000_039)
    assert (table.contig.nunique(), "'=chr2" in set(table.contig)) == (21, True)
    assert {"Retroposon", "20 Mb", "100", "% of the window"} <= set(saved(browser, tmp_path, "density.svg").itertext())
    assert browser.fits_a_narrow_window()


def test_100_000_contigs_share_a_chart_and_no_repeats_need_none(browser, tmp_path):
    lengths = pd.Series(2000, [f"c{number}" for number in range(100_000)])
    rows = [(name, 0, 1900 if name == "c70000" else 1000, "Satellite") for name in lengths.index[::5]]
    open_annotation(browser, tmp_path, lengths, rows)
    assert "100,000 short contigs, longest first: 10.00% of 200 Mb" in browser.one("#density").text
    ActionChains(browser).move_to_element(browser.one("#density svg")).perform()
    assert "(2 kb) and 499 more\nall: 10%" in browser.one("#density output").text
    browser.one("#contigs th:last-child button").click()
    assert browser.table("Where")[1] == ["c70000", "2,000", "1,900", "95"]
    open_annotation(browser, tmp_path, lengths, [])
    assert browser.texts(".findings li, .chart") == ["No repeat was found in the 200,000,000 bases in 100,000 contigs."]


def many_families(count=5000, each=300):
    rng = np.random.default_rng(0)
    families = pd.DataFrame({"family": [MARKUP, *(f"family-{n}" for n in range(1, count))], "class": "LTR/Copia"})
    families = families.assign(evidence="protein", source="built", length=12_000, copies=each, full_length_copies=1)
    families = families.assign(bases=rng.permutation(count), divergence=[np.nan, *[12.34] * (count - 1)])
    domains = "GAG:1001-1300 RT:4001-4800 RT:5001-5100"
    families = families.assign(domains=domains, terminal_repeats="LTR:400", target_site_duplication="NNNNN")
    starts = rng.integers(6000, size=count * each)
    fragments = pd.DataFrame({"family": np.arange(count).repeat(each), "start": starts, "end": starts + 6000})
    landscape = pd.DataFrame({"order": "LTR", "superfamily": ["Copia", "Gypsy"], "divergence": 3, "bases": [300, 100]})
    intact = pd.DataFrame({"class": "LTR/Copia", "age": [0, 10_000, 2_500_000]})
    return FamilyTables(families, fragments.assign(divergence=rng.uniform(10, 40, len(starts))), landscape, intact)


def test_5000_families_can_be_sorted_searched_and_opened(browser, tmp_path):
    tables = many_families()
    open_annotation(browser, tmp_path, pd.Series({"chr": 10_000}), [("chr", 0, 400, "LTR/Copia")], tables)
    assert (tmp_path / "report.html").stat().st_size < 15e6
    assert browser.table("Which")[1][::7] == [MARKUP, "-"]
    browser.one("#families th:nth-child(7) button").send_keys(Keys.ENTER)
    assert browser.texts("#families td button") == tables.families.nlargest(25, "bases").family.tolist()
    browser.one("#families input").send_keys("family-12")
    assert (browser.texts("#families td button")[0], "25 of 111" in browser.one("#families").text) == (
        "family-12",
        True,
    )
    browser.one("#families td button").click()
    browser.drawn()
    own, coverage = tables.fragments.query("family == 12"), saved(browser, tmp_path, "family-12-coverage.tsv")
    depths = ((own.start.to_numpy() <= np.c_[:12_000]) & (np.c_[:12_000] < own.end.to_numpy())).sum(1)
    assert coverage.coverage.tolist() == pytest.approx(depths.reshape(80, -1).mean(1), abs=0.5)
    features = saved(browser, tmp_path, "family-12-copies.tsv").set_index("feature")
    assert features.loc[["LTR", "GAG"], ["start", "end"]].to_numpy().tolist() == [
        [1, 400],
        [11601, 12000],
        [1001, 1300],
    ]
    assert set(features.start["copy"] - 1) <= set(own.start)
    assert len(browser.texts(".copy")) == len(features.loc["copy"]) >= 80
    assert len(pd.read_csv(browser.download("#families .tools button", tmp_path / "families.tsv"), sep="\t")) == 111

    assert saved(browser, tmp_path, "landscape.tsv").LTR[3] == pytest.approx(4)
    Select(browser.one("#landscape select")).select_by_visible_text("superfamily")
    browser.drawn()
    bars, marks = (
        browser.each("#landscape .bars", "getComputedStyle(e).fill"),
        browser.each(".swatch", "e.style.background"),
    )
    assert (len(set(bars)), set(marks[1:])) == (2, {bars[0]})
    ages = saved(browser, tmp_path, "ages.tsv").set_index("million years from").LTR
    assert ages[ages > 0].to_dict() == {0: 2, 2.5: 1}
    assert browser.fits_a_narrow_window()


def test_a_real_report_agrees_with_its_files_and_says_how_it_was_made(browser, tmp_path):
    library = EXAMPLES / "families.fa"
    result = pvgenome.load("TEs").annotate(EXAMPLES / "genome.fa.gz", "out", library=library, mutation_rate=7e-9)
    browser.open(tmp_path / "out/report.html")
    assert (
        browser.one("pre").text == "pvgenome annotate genome.fa.gz -o out --library families.fa --mutation-rate 7e-09"
    )
    assert all(text in browser.one("#methods").text for text in (pvgenome.__version__, "r = 7e-09", "families.fa"))
    assert browser.texts("#families td button") == result.families.family[:25].tolist()
    size = 100 * result.summary.bases.sum() / result.summary.percent.sum()
    drawn = saved(browser, tmp_path, "landscape.tsv").iloc[:, 2:].sum() * size / 100
    assert drawn.to_dict() == pytest.approx(result.landscape.groupby("order").bases.sum().to_dict(), rel=1e-3)
    for button in browser.find_elements("css selector", "#families td button"):
        button.click()
    browser.drawn()
    assert len(browser.texts(".details .chart svg[width]")) == 2 * (result.families.copies[:25] > 0).sum()
