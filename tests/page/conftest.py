import pytest

from support import game
from support.browser import THRIFTY_FLAGS, chromium
from support.firefox import firefox
from support.program import SANITISED, corpus_path, extract, ofcap
from support.recorder import Recorder


@pytest.fixture(scope="session")
def one_chromium():
    with chromium(*THRIFTY_FLAGS, shell=True) as browser:
        yield browser


@pytest.fixture(scope="session")
def one_firefox():
    with firefox() as browser:
        yield browser


@pytest.fixture(params=["chromium", "firefox"])
def browser(request):
    """Each browser in turn. Any script error or breach of the page's policy fails the test."""
    if SANITISED:
        pytest.skip("the page is the same from every build")
    browser = request.getfixturevalue(f"one_{request.param}")
    yield browser
    assert browser.complaints() == []


@pytest.fixture(scope="session")
def visit(tmp_path_factory):
    """The --dir of the example's visit, recorded and extracted."""
    folder = tmp_path_factory.mktemp("visit")
    with game.old_server() as port, Recorder(folder, port, name="visit") as recorder:
        game.visit(recorder.port)
    extract(folder)
    return folder


@pytest.fixture(scope="session")
def visit_page(visit):
    ofcap("report", corpus_path(visit), "--dir", visit, "-o", visit / "report.html")
    return visit / "report.html"
