"""Chromium for the tests of the web page and the reports. It can resolve no host but the loopback address."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

VIEWPORTS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 320, "height": 640}, "is_mobile": True, "has_touch": True},
}
OFFLINE_ARGUMENTS = [
    "--disable-background-networking",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

expect.set_options(timeout=30_000)


@contextmanager
def launch_chromium():
    """Launch the Chromium on PATH, or else the one that `playwright install chromium` provides."""
    executable_path = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable_path, args=OFFLINE_ARGUMENTS)


def get_web_fonts(page, selector):
    """Return the names of the fonts, other than the system's, that render the first element matching `selector`."""
    page.evaluate("document.fonts.ready")
    session = page.context.new_cdp_session(page)
    session.send("DOM.enable")
    session.send("CSS.enable")
    root_id = session.send("DOM.getDocument")["root"]["nodeId"]
    node = session.send("DOM.querySelector", {"nodeId": root_id, "selector": selector})
    fonts = session.send("CSS.getPlatformFontsForNode", node)["fonts"]
    return [font["familyName"] for font in fonts if font["isCustomFont"]]


def has_horizontal_overflow(page):
    return page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]
