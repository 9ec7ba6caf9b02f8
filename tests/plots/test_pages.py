"""The two pages, in a real browser that has no network."""

import json
import os
import shutil

import pytest
from samples import TINY, motif_rows, write_motif_set, write_table
from selenium import webdriver
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

import pvgenome

MARKUP = "<b>&amp;</script><img src=x>%{x}"


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") and (driver := shutil.which("chromedriver"))):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic disable-background-networking disable-component-update disable-sync"
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in [*flags.split(), "disable-dev-shm-usage", "window-size=1200,900", *["no-sandbox"] * as_root]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        chrome.set_network_conditions(offline=True, latency=0, throughput=0)
        yield chrome


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(element => element.textContent)"
    return browser.execute_script(script, selector)


def until(browser, condition):
    return WebDriverWait(browser, 30, 0.1).until(lambda _: condition())


def test_the_map_hovers_zooms_and_changes_its_colours(browser, cli, trained, tmp_path):
    rows = [(f"{MARKUP}{n}", *row) for n, row in enumerate(motif_rows(range(12), ("plain", MARKUP)))]
    write_table(tmp_path / "in.csv", rows, "id,sequence,label")
    assert cli("embed", "in.csv", "--model", trained.path, "--plot", "map.html").status == 0
    browser.get((tmp_path / "map.html").as_uri())
    points = until(browser, lambda: browser.find_elements(By.CSS_SELECTOR, ".scatterlayer .point"))
    assert len(points) == 12
    assert sorted(texts(browser, ".legendtext")) == [MARKUP, "plain"]
    assert not browser.find_elements(By.CSS_SELECTOR, "[data-title*=Share], [data-title*=Cloud], img")

    webdriver.ActionChains(browser).move_to_element(points[0]).perform()
    (hover,) = until(browser, lambda: texts(browser, ".hovertext"))
    assert hover.startswith(MARKUP)
    assert all(word in hover for word in ("called", "given as", "bases", "GC"))

    def span():
        return browser.execute_script("const [a, b] = disk.layout.yaxis.range; return b - a")

    before = span()
    webdriver.ActionChains(browser).scroll_from_origin(ScrollOrigin.from_element(points[0]), 0, -300).perform()
    until(browser, lambda: span() < before)

    for button, title in [(1, ["length (bases)"]), (2, ["GC fraction"]), (0, [])]:
        browser.find_elements(By.CSS_SELECTOR, ".updatemenu-button")[button].click()
        until(browser, lambda title=title: texts(browser, ".cbtitle text") == title)
        assert browser.execute_script("return disk.data.filter(t => t.visible).flatMap(t => t.x).length") == 12
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


def test_the_report_shows_the_run(browser, tmp_path):
    data = write_motif_set(tmp_path / "<i>set", ("$\\plain$", MARKUP), train=64)
    pvgenome.train(data, overrides=TINY, epochs=2, out="run", progress=False)
    browser.get((tmp_path / "run/report.html").as_uri())
    metrics, cells = json.loads((tmp_path / "run/metrics.json").read_bytes()), texts(browser, "td")
    assert {MARKUP, "$\\plain$", *(f"{metrics['test'][key]:.3f}" for key in ("mcc", "kmer_mcc"))} <= set(cells)
    assert "<i>set" in texts(browser, "h1")[0]
    assert texts(browser, "code") == [metrics["data"]["fingerprint"]]
    assert texts(browser, "pre") == [(tmp_path / "run/config.yaml").read_text()]
    assert browser.execute_script("return [...document.images].map(image => image.naturalWidth > 0)") == [True] * 4
    assert browser.get_log("browser") == []
