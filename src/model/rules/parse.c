// The sections of ofcap.ini, and which keys each takes.
#include "model/rules/parse.h"

#include "core/base/error.h"
#include "core/base/words.h"
#include "model/rules/parse_descriptors.h"
#include "model/rules/parse_endpoints.h"
#include "model/rules/parse_hosts.h"
#include "model/rules/parse_lists.h"

#define LIMIT_KEY "max_decompressed_mib"

enum {
    LARGEST_LIMIT_MIB = 1 << 20
};

typedef enum {
    SECTION_REDACT,
    SECTION_COMPARE,
    SECTION_HOST,
    SECTION_ENDPOINTS,
    SECTION_REPLAY,
    SECTION_CORPUS,
    SECTION_GRPC,
    SECTION_NONE
} Section;

static const char *const SECTION_NAMES[SECTION_NONE + 1] = {
    "redact", "compare", "host", "endpoints", "replay", "corpus", "grpc"};

typedef struct RulesParser RulesParser;
typedef struct RulesKey RulesKey;

struct RulesKey {
    const char *name;
    Section section;
    bool (*read)(RulesReader *reader, RulesParser *parser, const RulesKey *key, Span value);
    unsigned kind; // a RuleKind or an EndpointRuleKind
};

struct RulesParser {
    Rules *rules;
    GArray *keys; // of RulesKey
    Section section;
    unsigned section_line;
    Rule scope;       // of a [redact] or [compare] section
    HostConfig *host; // of a [host] section; else NULL
};

static bool read_list(RulesReader *reader, RulesParser *parser, const RulesKey *key, Span value) {
    parser->scope.kind = key->kind;
    return parse_list(reader, parser->rules, parser->scope, value);
}

static bool read_endpoints(RulesReader *reader, RulesParser *parser, const RulesKey *key,
                           Span value) {
    return parse_endpoint_list(reader, parser->rules, key->kind, value);
}

static bool read_host(RulesReader *reader, RulesParser *parser, const RulesKey *key, Span value) {
    return parse_host_pair(reader, parser->host, key->name, value);
}

static bool read_limit(RulesReader *reader, RulesParser *parser, const RulesKey *key, Span value) {
    uint64_t mib = 0;
    if (parser->scope.endpoint.ptr)
        return reader_refuse(reader, "'%s' belongs under [redact] with no endpoint", key->name);
    if (!span_to_uint64(unquoted(value), &mib) || mib < 1 || mib > LARGEST_LIMIT_MIB)
        return reader_refuse(reader, "%s must be a whole number from 1 to %d, not '%s'", key->name,
                             LARGEST_LIMIT_MIB, reader_keep(reader, value).ptr);
    parser->rules->max_decompressed = mib << 20;
    return true;
}

static bool read_split(RulesReader *reader, RulesParser *parser, const RulesKey *key, Span value) {
    Span word = unquoted(value);
    parser->rules->split = word_is_among(word, "yes true on 1");
    return parser->rules->split || word_is_among(word, "no false off 0") ||
           reader_refuse(reader, "%s must be yes or no, not '%s'", key->name,
                         reader_keep(reader, value).ptr);
}

static bool read_descriptors(RulesReader *reader, RulesParser *parser,
                             const RulesKey *key G_GNUC_UNUSED, Span value) {
    return parse_descriptors(reader, parser->rules, value);
}

static void add_key(GArray *keys, RulesKey key) {
    g_array_append_val(keys, key);
}

static GArray *list_keys(void) {
    GArray *keys = g_array_new(FALSE, FALSE, sizeof(RulesKey));
    for (RuleKind kind = 0; kind < RULE_KINDS; kind++) {
        Section section = kind <= RULE_KEEP ? SECTION_REDACT : SECTION_COMPARE;
        add_key(keys, (RulesKey){rule_kind_name(kind), section, read_list, kind});
    }
    add_key(keys, (RulesKey){LIMIT_KEY, SECTION_REDACT, read_limit, 0});
    for (const HostKey *key = HOST_KEYS; key->name; key++)
        add_key(keys, (RulesKey){key->name, SECTION_HOST, read_host, 0});
    add_key(keys, (RulesKey){"port", SECTION_HOST, read_host, 0});
    for (EndpointRuleKind kind = 0; kind < ENDPOINT_RULE_KINDS; kind++) {
        Section section = kind == ENDPOINT_RULE_SKIP      ? SECTION_REPLAY
                          : kind == ENDPOINT_RULE_EXCLUDE ? SECTION_CORPUS
                                                          : SECTION_ENDPOINTS;
        add_key(keys, (RulesKey){endpoint_rule_kind_name(kind), section, read_endpoints, kind});
    }
    add_key(keys, (RulesKey){"split", SECTION_CORPUS, read_split, 0});
    add_key(keys, (RulesKey){"descriptors", SECTION_GRPC, read_descriptors, 0});
    return keys;
}

static bool on_pair(RulesReader *reader, const char *name, Span value, void *context) {
    RulesParser *parser = context;
    g_autoptr(GPtrArray) valid = g_ptr_array_new();
    for (guint i = 0; i < parser->keys->len; i++) {
        const RulesKey *key = &g_array_index(parser->keys, RulesKey, i);
        bool here = key->section == parser->section;
        if (g_ascii_strcasecmp(name, key->name) == 0)
            return here ? key->read(reader, parser, key, value)
                        : reader_refuse(reader, "'%s' belongs under [%s%s]", name,
                                        SECTION_NAMES[key->section],
                                        key->section == SECTION_HOST ? " NAME" : "");
        if (here || parser->section == SECTION_NONE)
            g_ptr_array_add(valid, (gpointer)key->name);
    }
    g_ptr_array_add(valid, NULL);
    return reader_refuse(reader, "unknown key '%s'; did you mean '%s'?", name,
                         nearest_word(name, (const char *const *)valid->pdata));
}

static bool on_section(RulesReader *reader, Span heading, void *context) {
    RulesParser *parser = context;
    if (parser->host && !parse_host_end(reader, parser->host, parser->section_line))
        return false;
    if (!heading.ptr)
        return true;
    *parser = (RulesParser){parser->rules, parser->keys, .section_line = reader_line(reader)};
    Span word = span_slice(heading, 0, span_until(heading, 0, " \t"));
    Span rest = span_trim(span_from(heading, word.len));
    while (parser->section < SECTION_NONE &&
           !span_equal_nocase(word, span_of_string(SECTION_NAMES[parser->section])))
        parser->section++;
    const char *name = SECTION_NAMES[parser->section];
    switch (parser->section) {
    case SECTION_REDACT:
    case SECTION_COMPARE:
        return !rest.len || parse_scope(reader, name, rest, &parser->scope);
    case SECTION_HOST:
        parser->host = parse_host_begin(reader, parser->rules, rest);
        return parser->host != NULL;
    case SECTION_NONE:
        return reader_refuse(reader, "unknown section [%s]; did you mean [%s]?",
                             reader_keep(reader, heading).ptr,
                             nearest_word(reader_keep(reader, word).ptr, SECTION_NAMES));
    default:
        return !rest.len || reader_refuse(reader, "[%s] takes nothing after its name", name);
    }
}

bool rules_parse(Rules *rules, Span text, GError **error) {
    g_autoptr(GArray) keys = list_keys();
    RulesParser parser = {.rules = rules, .keys = keys, .section = SECTION_NONE};
    return reader_run(rules->path, text, &rules->arena,
                      &(RulesHandlers){on_section, on_pair, &parser}, error);
}
