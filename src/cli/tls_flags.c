#include "cli/tls_flags.h"

#include "core/base/error.h"
#include "core/base/terminal.h"

TlsOptions tls_flags;

bool tls_flags_check(GError **error) {
    return tls_flags.client_cert || !tls_flags.client_key ||
           fail_with(error, "--client-key needs its certificate: add --client-cert FILE");
}

void tls_flags_append(GString *command) {
    static const GOptionEntry options[] = {TLS_OPTIONS};
    for (const GOptionEntry *option = options; option < options + G_N_ELEMENTS(options); option++) {
        const char *value = option->arg_description ? *(const char **)option->arg_data : NULL;
        if (option->arg_description ? value != NULL : *(gboolean *)option->arg_data)
            g_string_append_printf(command, " --%s", option->long_name);
        if (value)
            terminal_append_argument(g_string_append_c(command, ' '), span_of_string(value));
    }
}

bool listener_flags_check(const char *cert, const char *key, bool is_tls, GError **error) {
    if (key && !cert)
        return fail_with(error, "--key needs its certificate: add --cert FILE");
    return !cert || is_tls ||
           fail_with(error,
                     "--cert is for a listener that speaks TLS; begin --listen with https://");
}

Address *tls_flags_address(const char *flag, const char *text, GError **error) {
    g_autoptr(Address) address = address_parse(flag, text, ADDRESS_TO_CONNECT, error);
    return address && address_resolve(address, error) &&
                   address_prepare_tls(address, &tls_flags, error)
               ? g_steal_pointer(&address)
               : NULL;
}
