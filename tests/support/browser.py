"""A page as a person uses it, and a headless Chromium. firefox.py has the other browser."""

import itertools
import os
import shutil
from contextlib import contextmanager

import pytest

WIDE = (1440, 900)
NARROW = (420, 800)
FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
    "--disable-smooth-scrolling",
]
# These nearly halve what it costs to load a page.
THRIFTY_FLAGS = [
    "--in-process-gpu", "--disable-site-isolation-trials", "--disable-extensions", "--kiosk",
    "--disable-features=BackForwardCache,RenderDocument,SpareRendererForSitePerProcess,Translate,"
    "OptimizationHints,PaintHolding,WebUIOmniboxPopup,WebUIOmniboxAimPopup",
]
PATIENCE_S = 60
# Shift, Control and Alt, as WebDriver spells them.
MODIFIERS = "\ue008\ue009\ue00a"
FIND = """const node = [...document.querySelectorAll(arguments[0])].find(
    (node) => node.checkVisibility() && node.textContent.includes(arguments[1]));"""


@contextmanager
def chromium(*flags, shell=False):
    """Gives a Browser, or skips the test if Chromium, its driver or Selenium is absent.

    `shell` prefers the build that has the same engine and no window of its own to keep up to date.
    """
    webdriver = pytest.importorskip("selenium.webdriver")
    from selenium.webdriver.chrome.service import Service

    # Not Debian's script on PATH, which does not exec: the driver would end only the script.
    headless = shutil.which("chromium-headless-shell", path="/usr/lib/chromium")
    program = shell and headless or shutil.which("chromium")
    driver_program = shutil.which("chromedriver")
    if not program or not driver_program:
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # Chromium's sandbox refuses to start as root.
    for flag in [*FLAGS, *flags] + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    with webdriver.Chrome(service=Service(driver_program), options=options) as driver:
        yield Chromium(driver)


class Browser:
    """Each kind adds `emulate`, `download_into` and `complaints`."""

    def __init__(self, driver):
        self.driver = driver
        self.emulated = None
        self.loads = itertools.count()

    def open(self, path, address="", size=WIDE, scheme="light"):
        if self.emulated != (size, scheme):
            self.emulate(size, scheme)
            self.emulated = size, scheme
        # A change of the fragment alone would not load the page afresh.
        query = f"?{next(self.loads)}"
        self.driver.get(f"{path.as_uri()}{query}#{address}")
        # Firefox takes a new query for a new fragment, and does not wait.
        self.wait_until(
            lambda: self.run("return document.readyState + location.search") == f"complete{query}")
        return self

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def texts(self, selector):
        """The text of each match that is displayed."""
        return self.run("""return [...document.querySelectorAll(arguments[0])]
            .filter((node) => node.checkVisibility()).map((node) => node.textContent)""", selector)

    def text(self, selector):
        [text] = self.texts(selector)
        return text

    def find(self, selector, text=""):
        """The first displayed match that holds `text`."""
        element = self.run(FIND + "return node", selector, text)
        assert element, f"no {selector} holds {text!r}"
        return element

    def act(self, source):
        """Real input. In Chromium it costs a third less than Selenium's clicks and keys."""
        self.driver.execute("actions", {"actions": [{"id": source["type"], **source}]})

    def click(self, selector, text=""):
        point = self.run(FIND + """
            function reachablePoint() {
                const box = node.getClientRects()[0];
                const point = [box.x + box.width / 2, box.y + box.height / 2].map(Math.floor);
                return node.contains(document.elementFromPoint(...point)) && point;
            }
            if (node && !reachablePoint()) node.scrollIntoView({block: "center"});
            return node && reachablePoint();""", selector, text)
        assert point, f"no {selector} that holds {text!r} can be clicked"
        self.act({"type": "pointer", "actions": [
            {"type": "pointerMove", "x": point[0], "y": point[1], "duration": 0},
            {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]})

    def drag(self, selector, pixels):
        from selenium.webdriver import ActionChains

        actions = ActionChains(self.driver, duration=0).click_and_hold(self.find(selector))
        actions.move_by_offset(pixels, 0).release().perform()

    def press(self, *keys):
        """A modifier is held to the end."""
        strokes, releases = [], []
        for key in "".join(keys):
            strokes.append({"type": "keyDown", "value": key})
            (releases if key in MODIFIERS else strokes).append({"type": "keyUp", "value": key})
        self.act({"type": "key", "actions": strokes + releases})

    def search(self, query):
        """Only the last character is typed, since each key costs a drawing."""
        self.run("arguments[0].focus(); arguments[0].value = arguments[1]",
                 self.find("#search"), query[:-1])
        self.press(query[-1])

    def listed(self):
        return [int(index) for index in self.texts("#rows .column-index")]

    def chosen(self):
        return int(self.text("#detail .title > .hint").lstrip("#"))

    def wait_until(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(self.driver, PATIENCE_S, 0.02).until(lambda _: condition())


class Chromium(Browser):
    def emulate(self, size, scheme):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def download_into(self, folder):
        self.driver.execute_cdp_cmd(
            "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)})

    def complaints(self):
        """Script errors and policy violations since the last call."""
        log = self.driver.get_log("browser")
        return [entry["message"] for entry in log if entry["level"] == "SEVERE"]
