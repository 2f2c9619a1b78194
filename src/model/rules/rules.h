// The rules in force: the user's, from ofcap.ini, and then the defaults.
#pragma once

#include "core/base/arena.h"
#include "core/message/message.h"
#include "decode/protobuf/descriptors.h"
#include "model/rules/host_config.h"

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
    FORMAT_PASSWORD_HASH,
    FORMAT_EMAIL,
    FORMAT_RANDOM,
    FORMAT_COUNT
} Format;

// By Format, and then NULL.
extern const char *const FORMAT_NAMES[FORMAT_COUNT + 1];

// What a value under a matching name must be, to be taken. From the surest name to the least sure.
typedef enum {
    TAKE_ANY,        // and all that an object or element of that name holds
    TAKE_TEXT,       // but no setting, such as "on", and no small number
    TAKE_CREDENTIAL, // what looks like one, or is a number of four digits or more
    TAKE_RANDOM      // for a name that is often harmless, such as `code`
} RuleTakes;

// One item of a list.
typedef struct {
    RuleKind kind;
    Span pattern;    // see pattern.h
    Span method;     // of a section such as [redact GET /endpoint]; else absent
    Span endpoint;   // likewise
    Span action;     // of [compare POST /rpc balance]; else absent. Match with rule_applies.
    Span label;      // as a redaction record names it, such as "key:password"
    unsigned line;   // 0 for a default
    RuleTakes takes; // TAKE_ANY for the user's
} Rule;

typedef enum {
    ENDPOINT_RULE_PATH, // [endpoints]
    ENDPOINT_RULE_OPERATION,
    ENDPOINT_RULE_SKIP,    // [replay]
    ENDPOINT_RULE_EXCLUDE, // [corpus]
    ENDPOINT_RULE_KINDS
} EndpointRuleKind;

// One item of a list that names requests.
typedef struct {
    EndpointRuleKind kind;
    Span method; // absent for any
    Span path;   // a template; of `exclude`, also a pattern
    Span by;     // of an operation: a pointer into the body, or a header's or parameter's name
} EndpointRule;

// Read-only once loaded. The arena owns every span, and each is followed by a NUL.
typedef struct {
    Arena arena;
    const char *path; // of the rules file, whether or not it exists
    bool from_file;
    GArray *rules;               // of Rule, in the file's order
    GArray *endpoint_rules;      // of EndpointRule, likewise
    GPtrArray *hosts;            // of HostConfig, likewise
    GPtrArray *descriptor_paths; // as [grpc] gives them
    Descriptors *descriptors;    // in use for as long as the rules are
    size_t max_decompressed;     // bytes
    bool split;                  // the corpus has a file for each recording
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
const char *endpoint_rule_kind_name(EndpointRuleKind kind);

// Whether the request, whose action is `action`, is in the rule's section. A path may hold a space,
// so [compare GET /my file] also takes a request for "/my file".
bool rule_applies(const Rule *rule, const Message *request, Span action);

// The host of that name, in any letter case, or NULL. The rules own it.
const HostConfig *rules_host(const Rules *rules, const char *name);

// Whether [replay] says not to send the request.
bool rules_skip(const Rules *rules, const Message *request);

bool rules_have_exclusions(const Rules *rules);

// Whether [corpus] keeps the request out. It may be NULL.
bool rules_exclude(const Rules *rules, const Message *request);

// Whether it is `keep = response.body` or the like, by which audit accepts a value with no name.
bool rule_keeps_field(const Rule *rule);

static inline bool rule_is_pointer(const Rule *rule) {
    return span_at(rule->pattern, 0) == '/';
}

// Appends the rules as a rules file. The defaults are comments, since they always apply.
void rules_append_text(GString *out, const Rules *rules);
