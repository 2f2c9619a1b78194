#include "drive/hosts/host_tls.h"

static const char *with_state(Arena *arena, const char *path, const char *state) {
    if (!path || !state)
        return path;
    GString *out = g_string_new(path);
    g_string_replace(out, "${STATE}", state, 0);
    g_string_replace(out, "$STATE", state, 0);
    return arena_adopt(arena, out).ptr;
}

TlsOptions host_tls_options(Arena *arena, const HostConfig *config, const TlsOptions *flags,
                            const char *state) {
    TlsOptions options = *flags;
    options.host = config->name;
    options.ca = with_state(arena, config->ca, state) ?: flags->ca;
    options.server_name = config->server_name ?: flags->server_name;
    options.insecure |= host_switch_is_on(config->insecure);
    options.legacy |= host_switch_is_on(config->legacy_tls);
    if (config->client_cert) {
        options.client_cert = with_state(arena, config->client_cert, state);
        options.client_key = with_state(arena, config->client_key, state);
    }
    return options;
}
