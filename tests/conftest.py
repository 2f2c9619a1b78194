import os

import pytest

# Node.js would parse these at each start, which triples its cost, and tests start it hundreds of
# times. None of them has it reach beyond loopback.
os.environ.pop("NODE_EXTRA_CA_CERTS", None)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """With --dist loadfile, all page tests go to one worker, so that each browser starts once."""
    from xdist.scheduler import LoadFileScheduling

    class Scheduling(LoadFileScheduling):
        def _split_scope(self, nodeid):
            return "page" if nodeid.startswith("tests/page/") else super()._split_scope(nodeid)

    return Scheduling(config, log) if config.getvalue("dist") == "loadfile" else None
