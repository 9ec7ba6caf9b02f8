"""The map, in a real browser. What it draws is read back from its pixels."""

import base64
import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from samples import MARKUP, dna, write_table
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.ui import Select

import pvgenome
from pvgenome import analysis, plots
from pvgenome.labels import contradict
from pvgenome.plots._class_colours import class_colour


def open_map(browser, folder, x, given, called, ids):
    about = {"probability": 0.75, "length": 100 + np.arange(len(x)), "gc": 0.5}
    table = pd.DataFrame({"id": ids, "given": given, "label": called, **about})
    projection = analysis.project(x, 1.0)
    (folder / "map.html").write_text(plots.disk_page(projection, table, given), encoding="utf-8")
    browser.open(folder / "map.html")
    return projection.disk


def pixels(browser, canvas="#disk"):
    browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
    (url,) = browser.each(canvas, "e.toDataURL()")
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))).astype(int)


def extent(mask):
    """The centre as (x, y), and the width, of the pixels that are set."""
    places = np.argwhere(mask)[:, ::-1]
    return (places.min(0) + places.max(0)) / 2, np.ptp(places[:, 0])


def coloured(image):
    return np.ptp(image[..., :3], axis=-1) > 50


def test_one_can_find_isolate_and_recolour_records(browser, tmp_path):
    given = ["LTR/f10", MARKUP, "LTR/f2", "DNA"]
    ids = ["=a", MARKUP, "ab", "b"]
    xy = open_map(browser, tmp_path, [[1, 1], [-1, 1], [-1, -1], [1, -1]], given, ["DNA", MARKUP, "LTR", "DNA"], ids)
    assert browser.texts("#legend button") == [MARKUP, "DNA", "LTR", "LTR/f2", "LTR/f10"]
    centre, diameter = extent(pixels(browser)[..., 3] > 0)
    places = centre + xy * [1, -1] * diameter / 2

    def drawn():
        image = coloured(pixels(browser))
        return [bool(image[y - 2 : y + 3, x - 2 : x + 3].any()) for x, y in places.astype(int)]

    assert drawn() == [True] * 4
    ActionChains(browser).move_to_element_with_offset(browser.one("#marks"), *(places[1] - centre)).perform()
    assert browser.one("#tip").text.startswith(f"{MARKUP}\ncalled {MARKUP} (0.75)\ngiven as {MARKUP}\n101 bases")
    assert not browser.texts("img, b")

    browser.one("#wrong").click()
    assert drawn() == [True, False, False, False]
    wrong = pd.read_csv(browser.download("#errors a", tmp_path / "wrong-calls.csv"))
    assert wrong[["id", "given", "label"]].to_numpy().tolist() == [["'=a", "LTR/f10", "DNA"]]
    browser.one("#wrong").click()

    browser.one("#search").send_keys("b")
    assert browser.one("#record").text.startswith("b\ncalled DNA")
    np.testing.assert_allclose(extent(coloured(pixels(browser, "#marks")))[0], places[3], atol=3)
    browser.one("#search").send_keys("c")
    assert (browser.one("#matches").text, browser.one("#record").text) == ("No id on this map matches.", "")

    browser.one("#legend .parent button").click()
    assert drawn() == [True, False, True, False]
    origin = ScrollOrigin.from_element(browser.one("#marks"), *(places[0] - centre).astype(int).tolist())
    ActionChains(browser).scroll_from_origin(origin, 0, -120).perform()
    browser.until(lambda: drawn() == [True, False, False, False])  # the point under the pointer stays
    before = pixels(browser)
    Select(browser.one("#colour")).select_by_value("length")
    after = pixels(browser)
    assert ((before[..., 3] > 0) == (after[..., 3] > 0)).all()
    assert (before != after).any()

    ActionChains(browser).drag_and_drop_by_offset(browser.one("#marks"), -30, 0).perform()
    assert drawn() == [False] * 4
    ActionChains(browser).move_to_element_with_offset(browser.one("#marks"), *(places[2] - centre)).perform()
    ActionChains(browser).double_click().perform()
    assert (drawn(), browser.one("#record").text) == ([True, False, True, False], "")
    ActionChains(browser).move_by_offset(6, 0).click().perform()
    assert browser.one("#record").text.startswith("ab\n")


def test_100_classes_and_100_000_points_fill_any_window_and_the_picture(browser, tmp_path):
    rng = np.random.default_rng(0)
    members = rng.integers(100, size=100_000)
    x = rng.normal(size=(100, 2))[members] + rng.normal(size=(len(members), 2)) / 10
    given = np.array([f"family {number}" for number in range(100)])[members]
    open_map(browser, tmp_path, x, given, given, [f"r{row}" for row in range(len(x))])
    assert browser.texts("#legend button") == [f"family {number}" for number in range(100)]
    assert browser.texts("#legend small") == [f"{count:,}" for count in np.bincount(members)]
    assert len(set(browser.each("#legend svg", "e.outerHTML"))) == 100

    picture = np.asarray(Image.open(browser.download("#picture", tmp_path / "map.png")).convert("RGB")).astype(int)
    ink = picture.min(-1) < 250
    assert not ink[[0, -1]].any()
    assert not ink[:, [0, -1]].any()
    assert coloured(picture[:, picture.shape[0] :]).any()  # the legend, to the right of the disk

    browser.one("#search").send_keys("r99999")
    assert f"called {given[-1]} " in browser.one("#record").text
    for width, height, least in [(1200, 900, 700), (800, 700, 470), (600, 900, 520)]:
        browser.resize(width, height)
        assert extent(pixels(browser)[..., 3] > 0)[1] > least
        stage, legend = browser.each("#stage, #legend", "e.getBoundingClientRect().toJSON()")
        assert legend["left"] >= stage["right"] or legend["top"] >= stage["bottom"]
    assert browser.fits_a_narrow_window()


def test_embed_reads_numbered_labels_as_the_models_classes(browser, cli, tmp_path):
    sine = next(iter(pvgenome.load_dataset("SINEs", split="valid").query("label == 'SINE'").sequence))
    write_table(tmp_path / "in.csv", [("a", sine, 1), ("b", sine, 0), ("c", dna(90), 0)], "id,sequence,label")
    assert cli("embed", "in.csv", "--model", "SINEs", "--plot", "map.html").status == 0
    browser.open(tmp_path / "map.html")
    assert browser.texts("#legend button") == ["background", "SINE"]
    assert pd.read_csv(browser.download("#errors a", tmp_path / "wrong-calls.csv")).id.tolist() == ["b"]


@pytest.mark.parametrize(
    ("given", "called", "is_wrong"),
    [
        ("LTR/Gypsy", "LTR/Copia", True),
        ("family 1", "family 10", True),
        ("LTR/unknown", "DNA/hAT", True),
        ("LTR/unknown", "LTR/Gypsy", False),
        ("RLG", "LTR/Gypsy", False),
        ("LTR/Gypsy", "LTR", False),
        ("LTR/Gypsy", "Unknown", False),
        ("", "LTR", False),
    ],
)
def test_a_call_is_wrong_only_if_it_contradicts_the_given_label(given, called, is_wrong):
    assert contradict(given, called) == is_wrong


def spot(browser):
    """The centre and the width of all that is coloured, in the window."""
    (box,), (centre, width) = (
        browser.each("#disk", "e.getBoundingClientRect().toJSON()"),
        extent(coloured(pixels(browser))),
    )
    return centre + np.array([box["x"], box["y"]]), width


def test_the_search_puts_the_exact_name_first_and_its_ring_can_be_cleared(browser, tmp_path):
    ids = ["copy120#a", "mycopy12", "copy12#a longer label", "copy12_2"]
    open_map(browser, tmp_path, [[1, 1], [-1, 1], [-1, -1], [1, -1]], ["a"] * 4, ["a"] * 4, ids)
    plain = browser.download("#picture", tmp_path / "map.png").rename(tmp_path / "plain.png").read_bytes()
    clearings = (
        lambda: ActionChains(browser).send_keys(Keys.ESCAPE).perform(),
        lambda: browser.one("#clear").click(),
        lambda: browser.one("#marks").click(),
    )
    for clear in clearings:
        browser.one("#search").clear()
        browser.one("#search").send_keys("copy12")
        assert browser.one("#record").text.startswith("copy12#a longer")
        assert browser.download("#picture", tmp_path / "map.png").read_bytes() == plain
        (tmp_path / "map.png").unlink()
        clear()
        assert (browser.one("#record").text, pixels(browser, "#marks").any()) == ("", False)


def test_the_plus_and_a_pinch_bring_the_points_closer(browser, tmp_path):
    x = np.random.default_rng(0).normal(size=(40, 2)) * 0.15 + [3, 2]
    open_map(browser, tmp_path, x, ["a"] * 40, ["a"] * 40, list(map(str, range(40))))
    centre, width = spot(browser)
    browser.one("#zoom-in").click()
    browser.one("#marks").send_keys("+")
    assert spot(browser)[1] > 3 * (width - 9)
    browser.one("#zoom-reset").click()
    browser.touch(*([centre + side * np.array([0, gap]) for gap in (20, 30, 45, 60)] for side in (1, -1)))
    after, wider = spot(browser)
    assert wider - 9 == pytest.approx(3 * (width - 9), rel=0.15)
    np.testing.assert_allclose(after, centre, atol=8)
    browser.one("#marks").send_keys(Keys.ARROW_RIGHT)
    assert spot(browser)[0][0] < after[0] - 20


def test_a_filter_takes_subclasses_draws_every_record_and_limits_the_download(browser, tmp_path):
    given = ["DNA/hAT"] * 30 + ["DNA/hAT-Ac"] * 42 + ["DNA"] * 5 + ["LTR/Copia"] * 6000
    called = ["LINE/L1"] * 10 + given[10:-7] + ["DNA"] * 7
    x = np.random.default_rng(0).normal(size=(len(given), 2)) * np.where(np.arange(len(given)) < 72, 0.01, 1)[:, None]
    open_map(browser, tmp_path, x, given, called, [f"r{row}" for row in range(len(given))])
    assert browser.texts("#legend button") == ["DNA", "DNA, no subclass", "DNA/hAT", "DNA/hAT-Ac", "LTR/Copia"]
    browser.drawn()
    browser.execute_script(
        "const kind = CanvasRenderingContext2D.prototype, fill = kind.fill; window.filled = 0;"
        "kind.fill = function (path) { window.filled++; fill.call(this, path) }"
    )
    browser.one("#legend button[title='DNA/hAT']").click()
    browser.drawn()
    assert browser.execute_script("return window.filled") == 72
    assert pd.read_csv(browser.download("#records", tmp_path / "records.csv")).id.tolist() == [
        f"r{n}" for n in range(72)
    ]
    assert len(pd.read_csv(browser.download("#errors a", tmp_path / "wrong-calls.csv"))) == 10

    Select(browser.one("#colour")).select_by_value("called")
    assert browser.texts("#key span") == ["DNA/hAT-Ac (42)", "DNA/hAT (20)", "LINE/L1 (10)"]
    assert browser.each("#key svg", "e.style.fill")[2] == "rgb({}, {}, {})".format(
        *bytes.fromhex(class_colour("LINE/L1")[1:])
    )
    Select(browser.one("#colour")).select_by_value("wrong")
    assert browser.texts("#key span") == ["the call agrees (62)", "the call contradicts the label (10)"]
    browser.resize(390, 800)
    assert set(browser.each("#legend button", "e.clientHeight < 25")) == {True}
