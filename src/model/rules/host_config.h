// A [host NAME] section: how to start a server, or where a running one is. docs/hosts.md gives
// each key's meaning.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What `ofcap init` writes in place of a command.
#define HOST_START_PLACEHOLDER "YOUR_SERVER"

// NULL or 0 where not given. Exactly one of `start` and `address` is given.
typedef struct {
    const char *name, *start, *seed, *ready, *stop, *address, *reset, *advertises, *sign;
    const char *ca, *server_name, *client_cert, *client_key;
    const char *tls, *insecure, *legacy_tls; // switches
    uint16_t port;
    const char *path;    // of the rules file
    unsigned start_line; // in it
} HostConfig;

// False, with an error that says what to edit, while `start` is as `ofcap init` wrote it.
bool host_config_is_filled_in(const HostConfig *config, GError **error);

bool host_switch_is_on(const char *value);

bool host_config_speaks_tls(const HostConfig *config);

// A letter, and then letters, digits, - or _. So it can be told from an address, and name a file.
bool host_name_is_valid(const char *name);

// A key whose value is text; that is each of them but `port`.
typedef struct {
    const char *name;
    size_t offset; // in HostConfig
    bool is_command;
    const char *needs; // the key without which it means nothing, or NULL
    bool is_switch;    // yes or no
    bool needs_tls;
} HostKey;

// Ends with an empty entry.
extern const HostKey HOST_KEYS[];

static inline const char *host_config_value(const HostConfig *config, const HostKey *key) {
    return *(const char *const *)((const char *)config + key->offset);
}
