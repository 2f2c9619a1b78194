#include "model/rules/host_config.h"

#include "core/base/error.h"
#include "core/base/words.h"

#define KEY(key) .name = #key, .offset = offsetof(HostConfig, key)

const HostKey HOST_KEYS[] = {{KEY(start), .is_command = true},
                             {KEY(address)},
                             {KEY(seed), .needs = "start"},
                             {KEY(ready)},
                             {KEY(stop), .is_command = true, .needs = "start"},
                             {KEY(reset), .is_command = true, .needs = "address"},
                             {KEY(advertises)},
                             {KEY(sign), .is_command = true},
                             {KEY(tls), .is_switch = true},
                             {KEY(ca), .needs_tls = true},
                             {KEY(server_name), .needs_tls = true},
                             {KEY(insecure), .is_switch = true, .needs_tls = true},
                             {KEY(client_cert), .needs_tls = true},
                             {KEY(client_key), .needs = "client_cert"},
                             {KEY(legacy_tls), .is_switch = true, .needs_tls = true},
                             {0}};

bool host_switch_is_on(const char *value) {
    return value && word_is_among(span_of_string(value), "yes true on 1");
}

bool host_config_speaks_tls(const HostConfig *config) {
    return host_switch_is_on(config->tls) ||
           span_starts_with_nocase(span_of_string(config->address), SPAN("https://"));
}

bool host_config_is_filled_in(const HostConfig *config, GError **error) {
    return !config->start || !g_str_has_prefix(config->start, HOST_START_PLACEHOLDER " ") ||
           fail_with(error,
                     "%s, line %u: [host %s] is not filled in; replace " HOST_START_PLACEHOLDER
                     " with the command that runs that server on $PORT",
                     config->path, config->start_line, config->name);
}

bool host_name_is_valid(const char *name) {
    return g_ascii_isalpha(name[0]) &&
           !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_")];
}
