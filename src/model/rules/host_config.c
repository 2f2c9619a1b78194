#include "model/rules/host_config.h"

#include "core/base/error.h"

#define KEY(name) #name, offsetof(HostConfig, name)

const HostKey HOST_KEYS[] = {
    {KEY(start), true, NULL},       {KEY(address), false, NULL}, {KEY(seed), false, "start"},
    {KEY(ready), false, NULL},      {KEY(stop), true, "start"},  {KEY(reset), true, "address"},
    {KEY(advertises), false, NULL}, {KEY(sign), true, NULL},     {0}};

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
