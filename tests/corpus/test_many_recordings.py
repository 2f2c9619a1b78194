"""The work of `extract` grows in step with the number of recordings."""

import re

import pytest

from support.capture_file import CaptureWriter
from support.interop import request, response
from support.preload import build_library, preloading
from support.program import SANITISED, ofcap

# A count of these calls stands for the work, since a time would depend on the machine.
COUNTER = """
#include <stdio.h>

static _Atomic long calls;
void *__libc_malloc(size_t size);

void *malloc(size_t size) {
    calls++;
    return __libc_malloc(size);
}

int strcmp(const char *a, const char *b) {
    calls++;
    for (; *a && *a == *b; a++)
        b++;
    return (unsigned char)*a - (unsigned char)*b;
}

__attribute__((destructor)) static void tell(void) {
    dprintf(2, "%ld calls\\n", calls);
}
"""


def work_for(folder, count, counter):
    def extract(rules=""):
        (folder / "ofcap.ini").write_text(rules)
        said = ofcap("extract", "--dir", folder, env=preloading(counter)).stderr
        return int(re.search(r"(\d+) calls", said)[1])

    for number in range(count):
        with CaptureWriter(folder / "raw" / f"visit-{number:04}.ofcap") as capture:
            capture.conversation((request(), response()))
            capture.finish(end=number % 2)
    work = {"first": extract(), "again": extract()}
    (folder / "raw").rename(folder / "replaced")
    (folder / "raw").mkdir()
    (folder / "replaced").rename(folder / "raw" / "replaced")
    return {**work, "split": extract("[corpus]\nsplit = yes\n"), "join": extract()}


@pytest.mark.skipif(SANITISED, reason="a sanitizer has its own malloc and strcmp")
def test_ten_times_the_recordings_are_ten_times_the_work(tmp_path):
    counter = build_library(tmp_path, COUNTER)
    few, many = (work_for(tmp_path / str(count), count, counter) for count in (30, 300))
    assert {job: many[job] / few[job] for job in few if many[job] > 11 * few[job]} == {}
