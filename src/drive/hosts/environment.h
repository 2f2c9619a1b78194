// What a host's commands are told.
#pragma once

#include <glib.h>
#include <stdint.h>

// ofcap's own, with PORT unless that is 0 and STATE unless that is NULL. For g_strfreev.
static inline char **host_environment(uint16_t port, const char *state) {
    char **environment = g_get_environ();
    g_autofree char *number = g_strdup_printf("%u", port);
    if (port)
        environment = g_environ_setenv(environment, "PORT", number, TRUE);
    return state ? g_environ_setenv(environment, "STATE", state, TRUE) : environment;
}
