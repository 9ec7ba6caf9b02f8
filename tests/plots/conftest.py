import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait


class Browser(webdriver.Chrome):
    def open(self, path, width=1200, height=900):
        self.resize(width, height)
        self.get(path.resolve().as_uri())
        self.drawn()

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def one(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def each(self, selector, expression):
        """The value of a JavaScript expression of `e` for each element."""
        script = f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})"
        return self.execute_script(script, selector)

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def table(self, heading):
        """The cells of the first table after the heading."""
        table = self.find_element(By.XPATH, f"//h2[starts-with(., '{heading}')]/following::table")
        script = "return [...arguments[0].rows].map(row => [...row.cells].map(cell => cell.textContent))"
        return self.execute_script(script, table)

    def until(self, condition):
        return WebDriverWait(self, 30, 0.05).until(lambda _: condition())

    def download(self, selector, path):
        self.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(path.parent)})
        self.one(selector).click()
        self.until(lambda: path.exists() and path.stat().st_size)
        return path

    def drawn(self):
        """Wait until the page's scripts have drawn what they were about to."""
        for _ in range(2):
            self.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def touch(self, *strokes):
        """Each finger goes along its list of places in the window."""
        for step, places in enumerate(zip(*strokes, strict=True)):
            points = [{"x": float(x), "y": float(y), "id": at} for at, (x, y) in enumerate(places)]
            event = {"type": "touchMove" if step else "touchStart", "touchPoints": points}
            self.execute_cdp_cmd("Input.dispatchTouchEvent", event)
        self.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        self.drawn()

    def fits_a_narrow_window(self):
        """Whether, in a phone's width, the page does not scroll sideways and each number is on one line."""
        self.resize(380, 800)
        self.drawn()
        lines = "{ const r = new Range(); r.selectNodeContents(e); return r.getClientRects().length }"
        (overflow,) = self.each("html", "e.scrollWidth - innerWidth")
        return overflow <= 0 and set(self.each("td.number", lines)) <= {1}


@pytest.fixture(scope="session")
def chromium():
    if not (shutil.which("chromium") and (driver := shutil.which("chromedriver"))):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic disable-background-networking disable-component-update disable-sync"
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in [*flags.split(), "disable-dev-shm-usage", "window-size=1300,1100", *["no-sandbox"] * as_root]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with Browser(options, webdriver.ChromeService(driver)) as chrome:
        chrome.set_network_conditions(offline=True, latency=0, throughput=0)
        yield chrome


@pytest.fixture
def browser(chromium):
    """A real browser that has no network. A page must cause no error in it."""
    yield chromium
    assert [entry for entry in chromium.get_log("browser") if entry["level"] == "SEVERE"] == []
