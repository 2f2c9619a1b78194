// The rules in force: the user's, from ofcap.ini, and then the defaults.
#pragma once

#include "core/base/arena.h"

#define DEFAULT_MAX_DECOMPRESSED_MIB 64

typedef enum {
    RULE_HEADERS, // [redact]
    RULE_KEYS,
    RULE_PARAMS,
    RULE_FORMATS,
    RULE_KEEP,
    RULE_IGNORE, // [compare]
    RULE_UNORDERED,
    RULE_VOLATILE,
    RULE_KINDS
} RuleKind;

// What `formats` can name: values that are told by how they look, wherever they stand.
typedef enum {
    FORMAT_JWT,
    FORMAT_PRIVATE_KEY,
    FORMAT_API_KEY,
    FORMAT_BASIC,
    FORMAT_EMAIL,
    FORMAT_COUNT
} Format;

// By Format, and then NULL.
extern const char *const FORMAT_NAMES[FORMAT_COUNT + 1];

// One item of a list.
typedef struct {
    RuleKind kind;
    Span pattern;        // see pattern.h
    Span method;         // of a [compare METHOD /endpoint] section; else absent
    Span endpoint;       // likewise
    Span label;          // as a redaction record names it, such as "key:password"
    unsigned line;       // 0 for a default
    bool only_if_random; // a default for a name that is often harmless, such as `code`
} Rule;

// Read-only once loaded. The arena owns every span, and each is followed by a NUL.
typedef struct {
    Arena arena;
    const char *path; // of the rules file, whether or not it exists
    bool from_file;
    GArray *rules;           // of Rule, in the file's order
    size_t max_decompressed; // bytes
} Rules;

// Loads `named`, which must exist; or with NULL, DIR's rules file if there is one.
Rules *rules_load(const char *dir, const char *named, GError **error);

// Copies the pattern, and gives the rule its label.
void rules_add(Rules *rules, Rule rule);

void rules_free(Rules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rules, rules_free)

static inline const Rule *rules_at(const Rules *rules, size_t index) {
    return &g_array_index(rules->rules, Rule, index);
}

// The key that gives this kind in the file, such as "headers".
const char *rule_kind_name(RuleKind kind);

// Whether it is `keep = response.body` or the like, by which audit accepts a value with no name.
bool rule_keeps_field(const Rule *rule);

static inline bool rule_is_pointer(const Rule *rule) {
    return span_at(rule->pattern, 0) == '/';
}

// Appends the rules as a rules file. The defaults are comments, since they always apply.
void rules_append_text(GString *out, const Rules *rules);
