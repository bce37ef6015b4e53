"""Headless Chromium that can resolve no name but localhost's, and the steps of a person at the page."""

import os
import shutil
from contextlib import ExitStack, contextmanager, suppress

import psutil
from selenium import webdriver

from tests.support.pages import PARAGRAPHS, page, paragraphs
from tests.support.server import until

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --no-proxy-server"
).split()
HOSTILE = """"><img src=x onerror="document.title='owned'"></iframe><script>alert(1)</script>"""


@contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium-headless-shell")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    names = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost, EXCLUDE *.localhost"
    for flag in [*FLAGS, names, *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(flag)
    with ExitStack() as stack:
        service = webdriver.ChromeService(shutil.which("chromedriver"))
        with webdriver.Chrome(options, service) as driver:
            # Debian's command is a script, and the driver stops only that.
            for process in psutil.Process(service.process.pid).children(recursive=True):
                stack.callback(_kill, process)
            yield driver


def _kill(process):
    with suppress(psutil.Error):
        process.kill()


def find(browser, selector):
    return browser.find_element("css selector", selector)


def ask(browser, server, *urls, key=""):
    browser.get(server.url)
    ask_again(browser, *urls, key=key)


def ask_again(browser, *urls, key="", button="#read"):
    browser.execute_script("arguments[0].value = arguments[1]", find(browser, "#urls"), " \n\n".join(urls))
    find(browser, "#key").clear()
    find(browser, "#key").send_keys(key)
    find(browser, button).click()


def says(browser, words):
    until(lambda: words in find(browser, "#status").text)


def texts(browser, selector):
    return [element.text for element in browser.find_elements("css selector", selector)]


@contextmanager
def in_reader(browser):
    browser.switch_to.frame(find(browser, "#reader"))
    try:
        until(lambda: texts(browser, "h1"))
        yield
    finally:
        browser.switch_to.default_content()


def long_page(title):
    return page(title, paragraphs(f"{title} {n}. {PARAGRAPHS[n % 4]}" for n in range(120)))


@contextmanager
def on_a_phone(browser):
    metrics = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    try:
        yield
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def ask_with_pictures(browser, address, *urls, key=""):
    browser.get(address)
    find(browser, "#pictures").click()
    ask_again(browser, *urls, key=key)
