"""What a user of `check` has: a folder with a recording and its hosts, and a clone of it."""

import json
import shutil
import subprocess

from support.program import extract, ofcap
from support.recorder import Recorder


class Project:
    """Records `visit(port)` in front of the command `start`, and learns from that server once.

    `start`, followed by the word "faulty", runs the server with its regressions.
    """

    def __init__(self, folder, start, ready, visit):
        self.start, self.ready = start, ready
        self.folders = {"capture": folder / "captures", "clone": folder / "clone" / "captures"}
        self.folder = self.folders["capture"]
        self.folder.mkdir()
        self._write_hosts("capture", start)
        with Recorder(self.folder, "old", name="visit") as recorder:
            self.secrets = visit(recorder.port)
        self.corpus = extract(self.folder)
        ofcap("check", "--learn", "--dir", self.folder)
        ofcap("secrets", "--dir", self.folder)
        self._clone()

    def _write_hosts(self, source, new):
        hosts = {"old": self.start, "new": new} if source == "capture" else {"new": new}
        (self.folders[source] / "ofcap.ini").write_text("".join(
            f"[host {name}]\nstart = exec {start}\nready = {self.ready}\n"
            for name, start in hosts.items()))

    def _clone(self):
        """Takes what git would commit, and the secrets, which a colleague is handed apart."""
        def git(*arguments):
            return subprocess.check_output(["git", *arguments], cwd=self.folder.parent, text=True)
        git("init", "-q")
        self.committed = git("ls-files", "--others", "--exclude-standard").splitlines()
        for name in [*self.committed, "captures/secrets.env"]:
            copy = self.folders["clone"].parent / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.folder.parent / name, copy)

    def leaked(self, text):
        return [secret for secret in self.secrets if secret in text]

    def committed_text(self):
        return "".join((self.folder.parent / name).read_text() for name in self.committed)

    def check(self, source, faulty=False):
        """The verdict from "capture", with both hosts, or from "clone", with the new one alone."""
        self._write_hosts(source, self.start + " faulty" * faulty)
        run = ofcap("check", "--json", "--dir", self.folders[source], status=int(faulty))
        assert not self.leaked(run.stdout + run.stderr)
        verdict = json.loads(run.stdout)
        assert (verdict["transactions"], verdict["drift"]) == (len(self.corpus), [])
        return verdict
