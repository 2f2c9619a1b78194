"""Running ofcap on a pseudo-terminal."""

import os
import pty
import subprocess
from contextlib import suppress

from support.program import OFCAP


def on_terminal(*arguments, streams=("stdout", "stderr"), prefix=(), status=0, **options):
    """What the terminal is sent. Of the two streams, one that is not named is discarded."""
    screen, terminal = pty.openpty()
    options.update({name: terminal if name in streams else subprocess.DEVNULL
                    for name in ("stdout", "stderr")})
    shown = b""
    with subprocess.Popen([*prefix, OFCAP, *map(str, arguments)], **options) as process:
        os.close(terminal)
        with open(screen, "rb", buffering=0) as reader, suppress(OSError):
            while piece := reader.read(65536):
                shown += piece
    assert process.returncode == status, shown
    return shown.decode().replace("\r\n", "\n")
