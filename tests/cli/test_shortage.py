"""Too little memory, or no more threads: a message and exit status 2, or the job is done."""

import os
import resource
import subprocess
import zipfile

import pytest
import zstandard

from support.capture_file import write_capture
from support.checks import CheckStage
from support.interop import request, response
from support.preload import build_library, preloading
from support.program import OFCAP, SANITISED, corpus_path, extract, ofcap
from support.stage import canned
from support.values import zip_of

pytestmark = pytest.mark.skipif(SANITISED, reason="a sanitizer has its own allocator and threads")

MIB = 1 << 20
# Lets $THREADS threads start.
FEW_THREADS = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

int pthread_create(pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *with) {
    static int started;
    if (started++ >= atoi(getenv("THREADS")))
        return EAGAIN;
    return ((typeof(pthread_create) *)dlsym(RTLD_NEXT, "pthread_create"))(thread, how, run, with);
}
"""


def within(limit):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit))}


@pytest.fixture(scope="module")
def least():
    """The address space in which the program just starts."""
    return next(size for size in range(16 * MIB, 1024 * MIB, 4 * MIB) if not subprocess.run(
        [OFCAP, "--version"], capture_output=True, **within(size)).returncode)


@pytest.mark.parametrize("command", [
    ["extract"], ["audit"], ["ls"], ["show", 1], ["shapes"], ["report", "-o", "sanitized/page"],
    ["export", "--format", "har", "-o", "sanitized/har"], ["secrets"], ["replay", "--to", 1],
], ids=lambda command: command[0])
def test_running_out_of_memory_is_said_and_changes_no_file(large, least, command):
    before = sorted(large.rglob("*")), corpus_path(large).stat().st_mtime_ns
    result = ofcap(*command, "--dir", ".", cwd=large, status=2, **within(least + 4 * MIB))
    assert result.stderr.startswith("ofcap: out of memory") and result.stderr.count("\n") == 1
    assert (sorted(large.rglob("*")), corpus_path(large).stat().st_mtime_ns) == before


@pytest.mark.parametrize("command", [["shapes"], ["report", "-o", "-"]], ids=["shapes", "report"])
def test_40_mib_are_enough_to_say_so(large, command):
    assert "out of memory" in ofcap(*command, "--dir", large, status=2, **within(40 * MIB)).stderr


def test_an_archive_is_not_called_broken_if_its_library_does_not_load(tmp_path):
    (tmp_path / "libarchive.so.13").write_text("no library")
    archive = zip_of({"a.txt": "nothing secret"}, zipfile.ZIP_STORED)
    write_capture(tmp_path, [(request(), response(archive))])
    result = ofcap("extract", "--dir", tmp_path, status=2,
                   env={**os.environ, "LD_LIBRARY_PATH": str(tmp_path)})
    assert "cannot load libarchive" in result.stderr and not corpus_path(tmp_path).exists()
    assert extract(tmp_path)[0]["response"]["body_encoding"] == "base64"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    write_capture(folder, [(request(), response(b" " * (12 * MIB)))])
    ofcap("extract", "--dir", folder)
    return folder


def test_a_library_that_runs_out_does_not_call_the_data_broken(tmp_path, least):
    frame = bytearray(zstandard.ZstdCompressor(write_content_size=False).compress(b"sound"))
    frame[5] = (27 - 10) << 3  # a window of 128 MiB
    write_capture(tmp_path, [(request(), response(frame, headers=b"Content-Encoding: zstd\r\n"))])
    result = ofcap("extract", "--dir", tmp_path, status=2, **within(least + 64 * MIB))
    assert "out of memory" in result.stderr
    assert extract(tmp_path)[0]["response"]["body"] == "sound"


@pytest.fixture(scope="module")
def few_threads(tmp_path_factory):
    return build_library(tmp_path_factory.mktemp("preload"), FEW_THREADS)


@pytest.mark.parametrize("count", range(3))
def test_a_recorder_without_its_threads_leaves_nothing(tmp_path, few_threads, count):
    result = ofcap("record", "--dir", tmp_path, "--listen", 0, "--upstream", "localhost:1", "--",
                   "touch", tmp_path / "ran", status=2, env=preloading(few_threads, THREADS=count))
    assert "cannot start a thread" in result.stderr and not os.listdir(tmp_path)


def test_a_check_goes_on_with_the_threads_that_it_has(tmp_path, few_threads):
    with CheckStage(tmp_path, canned({}, {})) as stage:
        stage.record("second", lambda client: client("/"))
        for name in "old", "new":
            stage.own_rules += f"[host {name}]\nstart = exit 1\n"
        result = stage.command("--jobs=2", hosts=[], status=2,
                               env=preloading(few_threads, THREADS=0))
    assert "going on with 1 of 2 jobs" in result.stderr and "host new" in result.stderr
