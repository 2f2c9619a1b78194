#include "model/rules/parse_hosts.h"

#include "core/base/words.h"

HostConfig *parse_host_begin(RulesReader *reader, Rules *rules, Span name) {
    name = reader_keep(reader, unquoted(name));
    if (!host_name_is_valid(name.ptr)) {
        reader_refuse(reader, "a host needs a name, as in [host old]: a letter, and then letters, "
                              "digits, - or _");
        return NULL;
    }
    if (rules_host(rules, name.ptr)) {
        reader_refuse(reader, "there is already a [host %s]", name.ptr);
        return NULL;
    }
    HostConfig *host = arena_new(&rules->arena, HostConfig, 1);
    host->name = name.ptr;
    host->path = rules->path;
    g_ptr_array_add(rules->hosts, host);
    return host;
}

static const HostKey *find_key(const char *name) {
    const HostKey *key = HOST_KEYS;
    while (key->name && strcmp(key->name, name) != 0)
        key++;
    return key->name ? key : NULL;
}

static bool read_port(RulesReader *reader, HostConfig *host, Span value) {
    uint64_t port = 0;
    if (!span_to_uint64(value, &port) || port < 1 || port > UINT16_MAX)
        return reader_refuse(reader, "port must be a whole number from 1 to %d, not '%s'",
                             UINT16_MAX, reader_keep(reader, value).ptr);
    host->port = (uint16_t)port;
    return true;
}

// It is written into a request line as it stands.
static bool check_ready(RulesReader *reader, const char *path) {
    bool sendable = path[0] == '/';
    for (const char *at = path; *at; at++)
        sendable &= g_ascii_isgraph(*at);
    return sendable ||
           reader_refuse(reader, "ready must be a path as in a URL, such as /health, not '%s'",
                         path);
}

bool parse_host_pair(RulesReader *reader, HostConfig *host, const char *key, Span value) {
    const HostKey *text_key = find_key(key);
    bool is_command = text_key && text_key->is_command;
    if (reader_continues(reader))
        return is_command ? reader_refuse(reader, "to go on with a command, end the line above "
                                                  "with a backslash")
                          : reader_refuse(reader, "'%s' takes one value, on its own line", key);
    if (text_key ? host_config_value(host, text_key) != NULL : host->port != 0)
        return reader_refuse(reader, "[host %s] already has '%s'%s", host->name, key,
                             is_command ? "; join commands with &&" : "");
    if (!text_key)
        return read_port(reader, host, unquoted(value));
    if (strcmp(key, "start") == 0)
        host->start_line = reader_line(reader);
    const char *text =
        is_command ? reader_take_command(reader) : reader_keep(reader, unquoted(value)).ptr;
    if (!text || !*text)
        return reader_refuse(reader, "'%s' has no value", key);
    if (text_key->is_switch && !host_switch_is_on(text) &&
        !word_is_among(span_of_string(text), "no false off 0"))
        return reader_refuse(reader, "%s must be yes or no, not '%s'", key, text);
    *(const char **)((char *)host + text_key->offset) = text;
    return strcmp(key, "ready") != 0 || check_ready(reader, text);
}

bool parse_host_end(RulesReader *reader, const HostConfig *host, unsigned line) {
    if (host->start && host->address)
        return reader_refuse_line(reader, line,
                                  "[host %s] has both 'start' and 'address'; keep 'start' if ofcap "
                                  "is to run the server, with 'port' if that is fixed",
                                  host->name);
    if (!host->start && !host->address)
        return reader_refuse_line(reader, line,
                                  "[host %s] needs 'start', the command that runs the server, or "
                                  "the 'address' of one that is running",
                                  host->name);
    if (host->tls && !host->start)
        return reader_refuse_line(
            reader, line,
            "[host %s] has 'tls', which goes only with 'start'; an 'address' says it with https://",
            host->name);
    if (host->port && !host->start)
        return reader_refuse_line(reader, line,
                                  "[host %s] has 'port', which goes only with 'start'", host->name);
    for (const HostKey *key = HOST_KEYS; key->name; key++) {
        if (key->needs && host_config_value(host, key) &&
            !host_config_value(host, find_key(key->needs)))
            return reader_refuse_line(reader, line, "[host %s] has '%s', which goes only with '%s'",
                                      host->name, key->name, key->needs);
        if (key->needs_tls && host_config_value(host, key) && !host->tls &&
            !host_config_speaks_tls(host))
            return reader_refuse_line(reader, line, "[host %s] has '%s', which goes only with %s",
                                      host->name, key->name,
                                      host->start ? "'tls = yes'" : "an https:// address");
    }
    return true;
}
