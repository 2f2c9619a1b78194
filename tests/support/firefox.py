"""A headless Firefox for Selenium. Debian has no geckodriver, which would only pass Selenium's
commands on to Marionette, Firefox's own protocol. This does that for those that the tests use."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.browser import PATIENCE_S, Browser

COMMANDS = {
    "newSession": "NewSession", "get": "Navigate", "goBack": "Back", "goForward": "Forward",
    "refresh": "Refresh", "getCurrentUrl": "GetCurrentURL", "getTitle": "GetTitle",
    "w3cExecuteScript": "ExecuteScript", "w3cExecuteScriptAsync": "ExecuteAsyncScript",
    "w3cGetActiveElement": "GetActiveElement", "clickElement": "ElementClick",
    "sendKeysToElement": "ElementSendKeys", "getElementRect": "GetElementRect",
    "getElementText": "GetElementText", "getElementProperty": "GetElementProperty",
    "getElementValueOfCssProperty": "GetElementCSSValue", "actions": "PerformActions",
}

# Marionette itself switches off updates, telemetry and the like.
PREFERENCES = {
    "marionette.port": 0,
    # No name is looked up, so nothing is fetched.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,",
    # These would each cost a process or some seconds.
    "fission.autostart": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "dom.ipc.keepProcessesAlive.file": 1,
    "browser.tabs.remote.separatePrivilegedContentProcess": False,
    "extensions.webextensions.remote": False,
    "browser.newtabpage.enabled": False,
    "browser.newtab.preload": False,
    "browser.startup.page": 0,
    "browser.translations.enable": False,
    "places.history.enabled": False,
    "browser.chrome.site_icons": False,
    "browser.pagethumbnails.capturing_disabled": True,
    "browser.sessionhistory.max_total_viewers": 0,
    "browser.sessionstore.interval": 3_600_000,
    "reader.parse-on-load.enabled": False,
    "accessibility.force_disabled": 1,
    "browser.sessionstore.debug.no_auto_updates": True,
    "telemetry.fog.test.localhost_port": -1,
    # Each page is soon gone, so it pays neither to optimise its scripts nor to collect after each.
    "javascript.options.ion": False,
    "javascript.options.gc_delay": 60_000,
    "javascript.options.gc_delay.first": 60_000,
    "javascript.options.compact_on_user_inactive": False,
    "remote.events.async.enabled": False,
    "marionette.navigate-after-click.enabled": False,
    "general.smoothScroll": False,
    "ui.caretBlinkTime": 0,
    "ui.prefersReducedMotion": 1,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
}


class Marionette:
    """Each message is its length, a colon and JSON. Selenium calls `execute`."""

    def __init__(self, connection):
        self.stream = connection.makefile("rwb")
        self.receive()

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1).strip(b":"), b""))
        assert length, "Firefox has ended"
        return json.loads(self.stream.read(int(length)))

    def call(self, command, **parameters):
        from selenium.common.exceptions import WebDriverException

        message = json.dumps([0, 1, command, parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            raise WebDriverException(f"{error['error']}: {error['message']}")
        return result

    def execute(self, command, parameters):
        if command == "screenshot":
            return self.call("WebDriver:TakeScreenshot", full=False)
        if command == "newSession":
            parameters = {}
        result = self.call(f"WebDriver:{COMMANDS[command]}", **(parameters or {}))
        return result if list(result or ()) == ["value"] else {"value": result}

    def run_in_window(self, script, *arguments):
        """Runs a script in the browser's own window, outside the page."""
        self.call("Marionette:SetContext", value="chrome")
        try:
            return self.call("WebDriver:ExecuteScript", script=script, args=arguments)["value"]
        finally:
            self.call("Marionette:SetContext", value="content")


class Firefox(Browser):
    def emulate(self, size, scheme):
        self.driver.command_executor.run_in_window("""
            const [width, height, scheme] = arguments;
            // The toolbars would be drawn again at each change of address.
            gNavToolbox.style.display = "none";
            const browser = gBrowser.selectedBrowser;
            Object.assign(browser.style, {width: `${width}px`, height: `${height}px`});
            Services.prefs.setIntPref("layout.css.prefers-color-scheme.content-override",
                                      scheme === "dark" ? 0 : 1);""", *size, scheme)
        self.wait_until(lambda: [*size, scheme == "dark"] == self.run(
            "return [innerWidth, innerHeight, matchMedia('(prefers-color-scheme: dark)').matches]"))

    def download_into(self, folder):
        self.driver.command_executor.run_in_window(
            "Services.prefs.setStringPref('browser.download.dir', arguments[0])", str(folder))

    def complaints(self):
        # The page's process reports in order, so its errors have arrived once it has answered.
        self.run("")
        return self.driver.command_executor.run_in_window("""
            const messages = Services.console.getMessageArray();
            Services.console.reset();
            return messages.filter(({logLevel}) => logLevel === Ci.nsIConsoleMessage.error)
                .map(({message}) => message)
                .filter((text) => /file: "file:|Content-Security-Policy/.test(text));""")


def wait_for_port(process, profile):
    file = profile / "MarionetteActivePort"
    deadline = time.monotonic() + 2 * PATIENCE_S
    while not (file.exists() and file.read_text().strip()):
        assert process.poll() is None and time.monotonic() < deadline, (
            "Firefox did not start: " + (profile / "output").read_text(errors="replace"))
        time.sleep(0.05)
    return int(file.read_text())


@contextmanager
def firefox():
    """Gives a Browser, or skips the test if Firefox or Selenium is absent."""
    webdriver = pytest.importorskip("selenium.webdriver")
    program = shutil.which("firefox-esr")
    if not program:
        pytest.skip("needs firefox-esr")
    with tempfile.TemporaryDirectory(prefix="ofcap-firefox-", ignore_cleanup_errors=True) as home:
        profile = Path(home)
        (profile / "user.js").write_text("".join(
            f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items()))
        environment = {
            "PATH": os.environ["PATH"], "HOME": home, "MOZ_CRASHREPORTER_DISABLE": "1",
            "MOZ_REMOTE_ALLOW_SYSTEM_ACCESS": "1", "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1",
            "MOZ_HEADLESS_WIDTH": "1600", "MOZ_HEADLESS_HEIGHT": "1200",
        }
        with (profile / "output").open("w") as output:
            process = subprocess.Popen(
                [program, "--headless", "--marionette", "--no-remote", "--profile", home],
                env=environment, stdout=output, stderr=output)
        try:
            address = "127.0.0.1", wait_for_port(process, profile)
            with socket.create_connection(address, 5 * PATIENCE_S) as connection:
                options = webdriver.FirefoxOptions()
                driver = webdriver.Remote(Marionette(connection), options=options)
                # Else each string that is typed would be looked for as a file to upload.
                driver._is_remote = False
                yield Firefox(driver)
        finally:
            # An orderly exit costs seconds, and saves nothing that is wanted.
            process.kill()
            process.wait()
