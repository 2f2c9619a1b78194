"""A name on loopback whose address a test can change."""

from support.preload import build_library, preloading

# app.test has the address in the file $NAMES. While that says "wait", there is no answer.
NAME_SERVER = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int getaddrinfo(const char *name, const char *port, const struct addrinfo *hints,
                struct addrinfo **found) {
    char address[64] = "wait";
    while (strcmp(name, "app.test") == 0 || (name == address && strcmp(name, "wait") == 0)) {
        int fd = open(getenv("NAMES"), O_RDONLY);
        address[read(fd, address, sizeof address - 1)] = 0;
        close(fd);
        name = address;
        usleep(1000);
    }
    if (!*name)
        return EAI_NONAME;
    return ((typeof(getaddrinfo) *)dlsym(RTLD_NEXT, "getaddrinfo"))(name, port, hints, found);
}
"""


class MovingName:
    """app.test, for the programs that are run with `environment`."""

    def __init__(self, folder, address):
        self._file = folder / "names"
        self.point_at(address)
        self.environment = preloading(build_library(folder, NAME_SERVER), NAMES=self._file)

    def point_at(self, address):
        self._file.with_suffix(".new").write_text(address)
        self._file.with_suffix(".new").replace(self._file)
