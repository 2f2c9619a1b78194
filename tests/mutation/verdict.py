"""A pytest plugin that ends the run at the first failed assertion, with a status of its own.

Any other failure, such as a test that cannot be imported or that times out, is no kill.
"""

import pytest
from hypothesis import Phase, settings

KILLED = 42
KILLER_PREFIX = "first failed assertion: "


def pytest_configure():
    # One failing example is enough: looking for the smallest would only take time.
    settings.register_profile(
        "mutation", phases=[Phase.explicit, Phase.generate], report_multiple_bugs=False
    )
    settings.load_profile("mutation")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item, call):
    if call.excinfo and call.excinfo.errisinstance((AssertionError, pytest.fail.Exception)):
        item.config.get_terminal_writer().line(f"\n{KILLER_PREFIX}{item.nodeid}")
        pytest.exit("killed", returncode=KILLED)
