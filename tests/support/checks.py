"""A stage for `ofcap check`, whose hosts are servers in this process that it resets.

`make(host)` is as in stage.py, and is called afresh for each run.
"""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from support.program import ofcap
from support.recorder import Recorder
from support.stage import NEW, OLD, RECORDED, Client, Server, Stage, result_of

NAMES = {OLD: "old", NEW: "new"}


class ResetServer(Server):
    """Starts over whenever `resets` has grown, which is what its `reset` command does."""

    def __init__(self, make, resets):
        super().__init__(self._answer)
        self.make, self.resets, self.runs = make, resets, 0
        resets.write_bytes(b"")

    def _answer(self, request):
        if self.runs != (runs := self.resets.stat().st_size):
            self.current, self.runs = self.make(), runs
        return self.current(request)


class CheckStage(Stage, ExitStack):
    """Records a visit, and keeps both hosts up until it is closed."""

    def __init__(self, folder, make, visit=lambda client: client("/"), rules="", host_keys=""):
        ExitStack.__init__(self)
        (folder / "mine").mkdir()
        Stage.__init__(self, folder / "mine", make, visit, "capture", rules)
        ofcap("extract", "--dir", self.folder)
        self.clone, self.own_rules, self.host_keys = folder / "clone", rules, host_keys
        self.hosts = {
            host: self.enter_context(ResetServer(lambda host=host: make(host), folder / name))
            for host, name in NAMES.items()}

    def record(self, name, visit):
        with Server(self.make(RECORDED)) as server:
            with Recorder(self.folder, server.port, name=name) as recorder:
                visit(client := Client(recorder.port))
                client.close()
        ofcap("extract", "--dir", self.folder)

    def command(self, *flags, folder=None, hosts=(OLD, NEW), status=None, name="check", **options):
        folder = folder or self.folder
        (folder / "ofcap.ini").write_text(self.own_rules + "".join(
            f"\n[host {NAMES[host]}]\naddress = {self.hosts[host].port}\n"
            f"reset = echo >>'{self.hosts[host].resets}'\n{self.host_keys}" for host in hosts))
        return ofcap(name, "--dir", folder, *flags, status=status, **options)

    def check(self, *flags, **options):
        return result_of(self.command("--json", *flags, **options))

    def explore(self, *flags, **options):
        """It ends long before its time, once nothing new is left to ask."""
        return self.check("--seed", 1, "--seconds", 100, *flags, name="explore", **options)

    def make_clone(self):
        """What a colleague has once the old server is gone."""
        ofcap("secrets", "--dir", self.folder)
        shutil.copytree(self.folder, self.clone, ignore=shutil.ignore_patterns("raw"))

    def baseline(self):
        return (self.folder / "baseline.json").read_text()

    def with_and_without_old(self, *flags):
        """The results beside the old server, and from a clone without it, which must agree."""
        self.check("--learn", *flags, status=0)
        beside = self.check(*flags)
        self.make_clone()
        alone = self.check(*flags, folder=self.clone, hosts=[NEW])
        assert alone.places() == beside.places(), (alone.text, self.baseline())
        assert not beside["drift"]
        return beside, alone


def run_side_by_side(request, folders, work):
    """Gives a future of `work(name, folder)` for each `name` that this module's chosen tests take.

    A first check mostly sleeps, so a table of them takes no longer than its longest.
    """
    names = {item.callspec.params["name"] for item in request.session.items
             if item.module is request.module and request.fixturename in item.fixturenames}
    pool = ThreadPoolExecutor(12)
    request.addfinalizer(pool.shutdown)
    return {name: pool.submit(work, name, folders.mktemp("check")) for name in sorted(names)}
