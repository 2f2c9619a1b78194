#include "sanitise/redact/finder.h"

#include "core/message/made_up.h"

#include "core/base/words.h"
#include "decode/values/random_words.h"
#include "decode/values/randomness.h"
#include "model/flow/heartbeat.h"
#include "sanitise/redact/announced.h"
#include "sanitise/redact/arguments.h"
#include "sanitise/redact/authorization.h"
#include "sanitise/redact/built_in.h"
#include "sanitise/redact/cookies.h"
#include "sanitise/redact/credential.h"
#include "sanitise/redact/formats.h"
#include "sanitise/redact/links.h"
#include "sanitise/redact/nameless.h"
#include "sanitise/redact/naming.h"
#include "sanitise/redact/neighbours.h"
#include "sanitise/redact/password_fields.h"
#include "sanitise/redact/stream_topic.h"

enum {
    SHORTEST_IN_A_PATH = 16,
    SHORTEST_IN_A_SENTENCE = 20,
    LONGEST_BARE_BODY = 4096
};

// What a container hands down when it has a topic but no rule.
static const Rule TOPIC_MARKS[TOPIC_COUNT];

struct Finder {
    RuleSets *sets;
    Namer namer;
    PasswordFields *password_fields;
    uint64_t declarations_met;
    uint64_t request_uses;
    GHashTable *credential_headers; // names, in lower case
    GHashTable *link_ids;
    bool watches;
    bool has_left_nameless;
    // Of the transaction.
    const Message *request;
    const Message *success; // an error holds no new token, but often a random id of its own
    Topic request_topic;
    bool calls_login; // as a field of its request shows
    bool has_met_watched;
    StreamTopics stream;
    NamelessCall call;
    uint64_t head_contexts[ROLE_ANOMALY + 1];
    // Of the field.
    FindVisitor visit;
    void *context;
    Topic topic;
    bool writes_one;
    GPtrArray *declared; // of Span *
    size_t visited;
    bool follows_token; // the last segment of the path was a secret name
    bool all_taken;
    bool too_deep;
};

Finder *finder_new_watching(const Rules *rules, NameWatch watch) {
    Finder *finder = g_new0(Finder, 1);
    finder->sets = rule_sets_new(rules, watch);
    finder->watches = watch != NULL;
    finder->namer =
        (Namer){rule_set_for(finder->sets, NULL), g_hash_table_new(NULL, NULL), g_string_new(NULL)};
    finder->password_fields = password_fields_new();
    finder->credential_headers = span_table_new(g_free, NULL);
    finder->link_ids = span_table_new(g_free, NULL);
    finder->call.logins = span_table_new(g_free, NULL);
    finder->declared = g_ptr_array_new();
    return finder;
}

Finder *finder_new(const Rules *rules) {
    return finder_new_watching(rules, NULL);
}

void finder_free(Finder *finder) {
    rule_sets_free(finder->sets);
    g_hash_table_unref(finder->namer.met);
    g_string_free(finder->namer.scratch, TRUE);
    password_fields_free(finder->password_fields);
    g_hash_table_unref(finder->credential_headers);
    g_hash_table_unref(finder->link_ids);
    nameless_call_clear(&finder->call);
    g_hash_table_unref(finder->call.logins);
    g_ptr_array_unref(finder->declared);
    g_free(finder);
}

static void set_head_contexts(Finder *finder) {
    const Transaction *transaction = finder->stream.transaction;
    uint64_t shared = (uint64_t)g_hash_table_size(finder->credential_headers) << 32 |
                      finder->namer.set->number << 1 | request_is_engine_io(finder->request);
    for (Role role = 0; role <= ROLE_ANOMALY; role++)
        finder->head_contexts[role] = shared << 3 | role << 1;
    // The token of /hooks/TOKEN is likelier a secret in a POST.
    if (transaction && transaction_has_method(transaction, SPAN("POST")))
        finder->head_contexts[ROLE_REQUEST] |= 1;
    // In an error, {"password": "This is required"} is a complaint.
    if (transaction && transaction->response && transaction->response->status >= 400)
        finder->head_contexts[ROLE_RESPONSE] |= 1;
}

void finder_enter(Finder *finder, const Transaction *transaction) {
    finder->request = transaction ? transaction->request : NULL;
    finder->success =
        transaction && !transaction_is_error(transaction) ? transaction->response : NULL;
    finder->namer.set = rule_set_for(finder->sets, finder->request);
    finder->request_topic =
        finder->request ? request_topic(finder->namer.set->names, finder->request) : TOPIC_NONE;
    finder->calls_login = finder->has_met_watched = false;
    nameless_call_clear(&finder->call);
    finder->call = (NamelessCall){transaction, finder->call.logins, .is_read = false};
    finder->stream = (StreamTopics){transaction, .names = finder->namer.set->names};
    password_fields_leave_form(finder->password_fields);
    set_head_contexts(finder);
}

uint64_t finder_context(const Finder *finder) {
    return ((uint64_t)finder->namer.set->number * TOPIC_COUNT + finder->request_topic) * 2 +
           finder->calls_login;
}

uint64_t finder_answer_context(const Finder *finder) {
    const Message *request = finder->request;
    uint64_t context = finder_context(finder);
    context = context << 1 | path_redeems(request->path);
    context = context << 1 | names_second_factor(request->path);
    context = context << 1 | request_is_engine_io(request);
    context = context << 1 | (finder->success != NULL);
    return context << 1 | (finder->stream.transaction->response->status >= 400);
}

uint64_t finder_head_context(const Finder *finder, Role role) {
    return finder->head_contexts[role];
}

// A path may get its topic from the method or the query, as /token/f3A9k2Lm7Qx1Zp8R/app/run does
// from ?action=new-token.
static bool is_path_with_topic(const Finder *finder, const Field *field) {
    return field->part == PART_PATH && finder->request_topic;
}

// A password is declared for the query at one path.
bool finder_needs_whole_target(const Finder *finder, const Field *field) {
    return is_path_with_topic(finder, field) ||
           (field->part == PART_QUERY && finder_has_declarations(finder));
}

uint64_t finder_request_uses(const Finder *finder) {
    return finder->request_uses;
}

static void report(Finder *finder, Find find) {
    // A time is no secret, unless the user says so.
    bool is_time = find.value->protobuf && find.value->protobuf->kind == PROTOBUF_TIMESTAMP;
    if (!find.secret.len || is_made_up(find.secret) || (is_time && !find.rule->line))
        return;
    if (value_is_recoded(find.value))
        find.secret = find.value->text;
    finder->all_taken |= !find.value->parent && find.value->kind == VALUE_HEADER &&
                         find.value->text.len - find.secret.len <= strlen("Bearer ");
    finder->visit(&find, finder->context);
}

static void examine_cookie(Finder *finder, const Value *value) {
    const Rule *named = name_value(&finder->namer, value).rule;
    if (finder_keeps(finder, value) || is_only_code(value, value->text))
        return;
    report(finder, (Find){value, value->text, named && named->line ? named : &COOKIE_RULE,
                          cookie_may_echo(finder->namer.set->names, value, named), false});
}

// Some services take a token in the place of the user.
static void examine_user_info(Finder *finder, const Value *value) {
    bool is_password = value->kind == VALUE_URL_PASSWORD;
    if ((is_password || looks_random(value->text)) && !finder_keeps(finder, value) &&
        !is_only_code(value, value->text))
        report(finder, (Find){value, value->text, &URL_PASSWORD_RULE, true,
                              is_password && !looks_generated(value->text)});
}

// As in /reset/token/f3A9k2Lm7Qx1Zp8R. After "tokens", or as a UUID, it is a token's id.
static void examine_segment(Finder *finder, const Value *value) {
    Span text = value->text;
    if (finder->follows_token && value->index && text.len >= SHORTEST_IN_A_PATH &&
        looks_generated(text) && !text_is_uuid(text) && !finder_keeps(finder, value))
        report(finder, (Find){value, text, &CONTEXT_RULE, true, false});
    const Rule *rule = names_match(finder->namer.set->names, text)->rule[RULE_KEYS];
    finder->follows_token = rule && rule->takes == TAKE_ANY && !rule->line;
}

static void note_element(Finder *finder, const Value *element) {
    finder->request_uses++;
    if (!finder->request || element->field->role != ROLE_RESPONSE)
        return;
    if (span_equal_nocase(element->name, SPAN("form")))
        password_fields_note_form(finder->password_fields, element);
    if (!span_equal_nocase(element->name, SPAN("input")) || !is_password_input(element))
        return;
    const Rule *rule = names_match(finder->namer.set->names, element_attribute(element, "name"))
                           ->rule[RULE_PARAMS];
    if (rule && rule->takes <= TAKE_TEXT)
        return;
    finder->declarations_met++;
    password_fields_note_input(finder->password_fields, finder->request, element);
}

static bool is_declared(const Finder *finder, const Value *value) {
    for (guint i = 0; i < finder->declared->len; i++) {
        if (span_equal(value->name, *(const Span *)finder->declared->pdata[i]))
            return true;
    }
    return false;
}

static Topic topic_of_mark(const Rule *mark) {
    for (Topic topic = TOPIC_LOGIN; mark && topic < TOPIC_COUNT; topic++) {
        if (mark == &TOPIC_MARKS[topic])
            return topic;
    }
    return TOPIC_NONE;
}

// Only a sure name takes all that it holds. A weaker one takes the items of its list or the text of
// its element, and is a topic for the rest.
static const Rule *hand_down(const Value *container, Naming naming, const Rule *inherited,
                             Topic topic) {
    const Rule *rule = stronger_rule(naming.rule, inherited);
    bool named = naming.rule || (container->kind == VALUE_ELEMENT &&
                                 span_equal_nocase(container->name, SPAN("string")));
    if (rule && (rule->takes == TAKE_ANY || (named && container->kind != VALUE_OBJECT)))
        return rule;
    topic = MAX(topic, naming.topic);
    if (rule)
        topic = MAX(topic, rule->takes == TAKE_TEXT ? TOPIC_SECRETS : TOPIC_KEYS);
    return topic == TOPIC_NONE ? NULL : &TOPIC_MARKS[topic];
}

// What a secret object holds besides its secret, such as its type or its owner, is not looked for
// elsewhere.
static bool may_echo(const Value *value, Span secret, Naming naming) {
    bool is_member = !naming.rule && value->inherited && value->name.len &&
                     !(value->kind == VALUE_ELEMENT_TEXT && !value->parent->inherited);
    if (is_member && !looks_random(secret) &&
        (value_describes(value) || span_is_digits(secret) || looks_like_words(secret)))
        return false;
    return credential_may_echo(value, secret,
                               naming.is_password && value->field->role == ROLE_REQUEST);
}

// Returns whether the value holds a secret.
static bool examine_named(Finder *finder, const Value *value, const Rule *rule, Naming naming) {
    Span secret = credential_in(value, rule);
    if (!secret.len)
        return false;
    if (span_ends_with_nocase(value->name, SPAN("Authorization")) &&
        credentials_are_parameters(secret)) {
        for (Span part; credentials_take_secret(&secret, &part);)
            report(finder,
                   (Find){value, part, rule, credential_may_echo(value, part, false), false});
        return true;
    }
    if (!naming.rule && value->parent)
        naming.is_password =
            names_match(finder->namer.set->names, value->parent->name)->is_password &&
            !value_describes(value);
    report(finder, (Find){value, secret, rule, rule->line || may_echo(value, secret, naming),
                          naming.is_password});
    return true;
}

static bool examine_by_topic(Finder *finder, const Value *value, Topic topic) {
    if (finder->topic == TOPIC_SECRETS || (finder->topic > topic && value_is_near_top(value)))
        topic = finder->topic;
    if (!topic_takes(topic, value, finder->writes_one) || is_only_code(value, value->text) ||
        finder_keeps(finder, value))
        return false;
    report(finder,
           (Find){value, value->text, &CONTEXT_RULE, credential_may_echo(value, value->text, false),
                  !looks_generated(value->text)});
    return true;
}

// A page about tokens may show a new one in a sentence.
static void examine_sentence(Finder *finder, const Value *value) {
    Span rest = value->text;
    for (Span word; (word = random_word_find(rest)).ptr;) {
        rest = span_from(rest, (size_t)(word.ptr - rest.ptr) + word.len);
        bool stands_apart =
            word.ptr > value->text.ptr && word.ptr[-1] == ' ' && !byte_in(span_at(rest, 0), "/:=@");
        if (stands_apart && word.len >= SHORTEST_IN_A_SENTENCE && !text_is_uuid(word) &&
            !finder_keeps(finder, value))
            report(finder, (Find){value, word, &CONTEXT_RULE, true, false});
    }
}

// Most codes are of errors, countries or products. One that is typed in to log in or to confirm is
// short, and one that is issued for that is random.
static bool is_one_time_code(Finder *finder, const Value *value) {
    if (!span_equal_nocase(value->name, SPAN("code")) || value->kind == VALUE_MENTION ||
        value->kind == VALUE_ELEMENT_TEXT)
        return false;
    finder->request_uses++;
    if (!finder->request)
        return false;
    Span path = finder->request->path;
    bool is_sent = value->field->role == ROLE_REQUEST;
    if (is_sent ? !looks_like_code(value->text) : !finder->success || !looks_generated(value->text))
        return false;
    return finder->request_topic == TOPIC_LOGIN || names_second_factor(path) ||
           (path_redeems(path) && (span_is_digits(value->text) || looks_generated(value->text)));
}

static bool examine_by_neighbours(Finder *finder, const Value *value, Topic topic) {
    SecretKind kind = names_match(finder->namer.set->names, value->name)->needs_neighbour
                          ? secret_by_neighbours(value)
                          : SECRET_KIND_NONE;
    bool is_password =
        kind == SECRET_KIND_PASSWORD || (topic == TOPIC_LOGIN && is_nameless_argument(value));
    if (!(kind || is_password || is_one_time_code(finder, value)) ||
        is_only_code(value, value->text) || finder_keeps(finder, value))
        return false;
    report(finder,
           (Find){value, value->text, kind == SECRET_KIND_CODE ? &SHOWN_CODE_RULE : &CONTEXT_RULE,
                  true, is_password});
    return true;
}

// `topic` is that of a label above it, as when a map's key is "password".
static const void *examine_nameless(Finder *finder, const Value *value, Topic topic) {
    bool is_labelled = topic == TOPIC_SECRETS && value->protobuf->kind == PROTOBUF_TEXT &&
                       !is_setting(value->text);
    if (finder_keeps(finder, value))
        return NULL;
    if (!is_labelled && !nameless_call_takes(&finder->call, value)) {
        finder->has_left_nameless |=
            value->field->role == ROLE_REQUEST && could_be_nameless_password(value->protobuf);
        return NULL;
    }
    bool is_typed = value->field->role == ROLE_REQUEST && !value_is_recoded(value) &&
                    !looks_generated(value->text);
    Span secret = is_typed ? value->text : text_after_scheme(value->text);
    report(finder, (Find){value, secret, &CONTEXT_RULE,
                          credential_may_echo(value, secret, is_typed), is_typed});
    return &CONTEXT_RULE;
}

static const void *examine_by_name(Finder *finder, const Value *value) {
    const ProtobufMember *member = value->protobuf ? value->protobuf->member : NULL;
    const Rule *field_rule =
        is_declared(finder, value) || (member && member->is_secret) ? &DECLARED_RULE : NULL;
    if (!value->inherited && !finder->topic && !field_rule && !value->protobuf &&
        (value->name.len ? !names_match(finder->namer.set->names, value->name)->matters
                         : !finder->namer.set->has_pointers))
        return NULL;
    Naming naming = name_value(&finder->namer, value);
    if (naming.is_kept)
        return NULL;
    naming.rule = stronger_rule(naming.rule, field_rule);
    naming.is_password |= field_rule != NULL;
    finder->calls_login |= naming.calls_login;
    finder->request_uses += naming.calls_login;
    Topic topic = topic_of_mark(value->inherited);
    const Rule *inherited = topic ? NULL : value->inherited;
    if (value_is_container(value))
        return hand_down(value, naming, inherited, topic);
    const Rule *rule = stronger_rule(naming.rule, inherited);
    if (rule && examine_named(finder, value, rule, naming))
        return rule;
    if (value->protobuf && !member)
        return examine_nameless(finder, value, topic);
    if (examine_by_neighbours(finder, value, topic) || examine_by_topic(finder, value, topic))
        return &CONTEXT_RULE;
    if (finder->topic >= TOPIC_TOKENS && value->kind == VALUE_ELEMENT_TEXT)
        examine_sentence(finder, value);
    return NULL;
}

static const void *examine_value(const Value *value, void *context) {
    Finder *finder = context;
    const Rule *inherited = value->inherited;
    finder->visited += value->kind != VALUE_MENTION && (value->text.len != 0 || value->protobuf);
    if (finder->watches && value->name.len)
        finder->has_met_watched |= names_match(finder->namer.set->names, value->name)->is_watched;
    switch (value->kind) {
    case VALUE_TOO_DEEP:
        finder->too_deep = true;
        if (inherited && !topic_of_mark(inherited))
            report(finder, (Find){value, value->text, inherited, false, false});
        return NULL;
    case VALUE_URL_USER:
    case VALUE_URL_PASSWORD:
        examine_user_info(finder, value);
        return NULL;
    case VALUE_COOKIE:
        examine_cookie(finder, value);
        return NULL;
    case VALUE_SEGMENT:
        if (is_path_with_topic(finder, value->field))
            examine_segment(finder, value);
        return NULL;
    case VALUE_ELEMENT:
        note_element(finder, value);
        return examine_by_name(finder, value);
    default:
        return examine_by_name(finder, value);
    }
}

static void examine_format(const Value *value, Span found, Format format, void *context) {
    Finder *finder = context;
    if (!finder_keeps(finder, value))
        report(finder, (Find){value, found, finder->namer.set->formats[format], true, false});
}

static void examine_announced(const Value *value, Span found, int kind G_GNUC_UNUSED,
                              void *context) {
    Finder *finder = context;
    if (!finder_keeps(finder, value))
        report(finder, (Find){value, found, &CONTEXT_RULE, true, false});
}

// A body that is one value and has no structure, or a list of codes with one on each line.
static void examine_bare_body(Finder *finder, const Field *field) {
    Layer layer = layer_plain(NULL, *field->bytes, ESCAPING_NONE);
    Value body = {
        .kind = VALUE_MENTION, .field = field, .text = span_trim(layer.text), .layer = &layer};
    if (body.text.len > LONGEST_BARE_BODY || byte_in(span_at(body.text, 0), "{[<\"") ||
        !span_is_utf8(body.text) || examine_by_topic(finder, &body, TOPIC_NONE))
        return;
    for (Span rest = body.text, line;
         finder->topic == TOPIC_SECRETS && span_split(&rest, '\n', &line);) {
        body.text = span_trim(line);
        examine_by_topic(finder, &body, TOPIC_NONE);
    }
}

// A message that is a command and its arguments.
static void examine_command(Finder *finder, const Field *field) {
    Layer layer = layer_plain(NULL, *field->bytes, ESCAPING_NONE);
    Value word = {.kind = VALUE_MENTION, .field = field, .layer = &layer};
    Span rest = span_trim(layer.text);
    for (; rest.len <= LONGEST_BARE_BODY && span_split(&rest, ' ', &word.text); word.index++) {
        if (word.index)
            examine_by_topic(finder, &word, TOPIC_NONE);
    }
}

static void examine_argument(const Value *value, void *context) {
    if (!finder_keeps(context, value))
        report(context,
               (Find){value, value->text, &CONTEXT_RULE, true, !looks_generated(value->text)});
}

static Value header_as_value(const Field *field, Layer *layer) {
    return (Value){VALUE_HEADER, field, .name = field->name, .text = layer->text, .layer = layer};
}

static void examine_subprotocols(Finder *finder, const Field *field) {
    Layer layer = layer_plain(NULL, *field->bytes, ESCAPING_NONE);
    Value header = header_as_value(field, &layer);
    for (Span rest = layer.text, token; (token = subprotocols_take_token(&rest)).ptr;) {
        if (!finder_keeps(finder, &header))
            report(finder, (Find){&header, token, &CONTEXT_RULE, true, false});
    }
}

static Span lower_case(GString *scratch, Span name) {
    span_append(g_string_truncate(scratch, 0), name);
    return span_of_buffer(g_string_ascii_down(scratch));
}

static void examine_credential_header(Finder *finder, const Field *field) {
    Span name = lower_case(finder->namer.scratch, field->name);
    Layer layer = layer_plain(NULL, *field->bytes, ESCAPING_NONE);
    Value header = header_as_value(field, &layer);
    if (g_hash_table_contains(finder->credential_headers, &name) && !finder_keeps(finder, &header))
        examine_named(finder, &header, &SENT_BACK_RULE, (Naming){.rule = &SENT_BACK_RULE});
}

// Returns whether every value must be visited, and not just those with a name that matters.
static bool enter_field(Finder *finder, const Field *field) {
    bool is_request = field->message && field->message == finder->request;
    bool is_success = field->message && field->message == finder->success;
    finder->topic =
        field->part == PART_BODY && (is_request || is_success) ? finder->request_topic : TOPIC_NONE;
    if (finder->calls_login && is_success && field->part == PART_BODY)
        finder->topic = MAX(finder->topic, TOPIC_LOGIN);
    bool is_call =
        field_is_streamed(field) ? message_is_grpc(field->message) : field_is_protobuf(field);
    if (is_call)
        finder->topic = MAX(finder->topic, nameless_call_topic(&finder->call));
    else if (field_is_streamed(field) && finder->stream.transaction)
        finder->topic = stream_topic(&finder->stream, field->index - 1);
    finder->writes_one =
        finder->topic &&
        (is_request || (is_call && field->role == ROLE_REQUEST && !finder->call.only_reads)) &&
        writes_one_value(field);
    finder->visited = 0;
    finder->follows_token = finder->all_taken = finder->too_deep = false;
    finder->declared->len = 0;
    if (is_request && (field->part == PART_BODY || field->part == PART_QUERY) &&
        finder_has_declarations(finder))
        password_fields_of(finder->password_fields, field, finder->declared);
    return finder->namer.set->has_pointers || finder->topic || finder->declared->len ||
           is_path_with_topic(finder, field);
}

bool finder_search(Finder *finder, const Field *field, FindVisitor visit, void *context) {
    RuleSet *set = finder->namer.set;
    finder->visit = visit;
    finder->context = context;
    walk_field_sparsely(field, enter_field(finder, field) ? NULL : &set->filter, examine_value,
                        finder);
    if (finder->topic && !finder->visited)
        (field_is_streamed(field) ? examine_command : examine_bare_body)(finder, field);
    secret_arguments_search(set->names, finder->stream.transaction, field, examine_argument,
                            finder);
    if (span_equal_nocase(field->name, SPAN("Sec-WebSocket-Protocol")))
        examine_subprotocols(finder, field);
    if (field->role == ROLE_REQUEST && field->part == PART_HEADER && !finder->all_taken &&
        g_hash_table_size(finder->credential_headers))
        examine_credential_header(finder, field);
    return !finder->too_deep;
}

void finder_search_formats(Finder *finder, const Field *field, bool has_long_run, FindVisitor visit,
                           void *context) {
    if (finder->all_taken && field->part != PART_BODY)
        return;
    finder->visit = visit;
    finder->context = context;
    unsigned wanted = finder->namer.set->wanted_formats;
    // Random bytes in Protocol Buffers are no run of letters.
    if (!has_long_run && !(wanted & 1U << FORMAT_RANDOM && field_is_protobuf(field)))
        wanted &= 1U << FORMAT_EMAIL;
    if (wanted)
        formats_search(field, wanted, examine_format, finder);
    if (!has_long_run)
        return;
    // As for the base64 in a header, whose ids are noted or not by the request's path.
    finder->request_uses += field->role == ROLE_RESPONSE && field->part == PART_BODY;
    if (finder->request)
        links_note_ids(finder->link_ids, finder->request, field);
    announced_search(finder->namer.set->names, finder->link_ids, field, examine_announced, finder);
}

bool finder_has_met_watched(const Finder *finder) {
    return finder->has_met_watched;
}

bool finder_has_declarations(const Finder *finder) {
    return !password_fields_is_empty(finder->password_fields);
}

uint64_t finder_declarations_met(const Finder *finder) {
    return finder->declarations_met;
}

bool finder_is_in_form(const Finder *finder) {
    return password_fields_is_in_form(finder->password_fields);
}

void finder_add_credential_header(Finder *finder, Span name) {
    g_hash_table_add(finder->credential_headers, span_dup(lower_case(finder->namer.scratch, name)));
    set_head_contexts(finder);
}

void finder_add_login(Finder *finder, Span path) {
    g_hash_table_add(finder->call.logins, span_dup(path));
}

bool finder_has_left_nameless(const Finder *finder) {
    return finder->has_left_nameless;
}

bool finder_keeps(Finder *finder, const Value *value) {
    return value_is_kept(&finder->namer, value);
}

bool finder_has_keeps(const Finder *finder) {
    return finder->namer.set->keeps->len > 0;
}

bool finder_knows_name(Finder *finder, Span name) {
    return names_match(finder->namer.set->names, name)->rule[RULE_KEYS] != NULL;
}

bool finder_has_met(const Finder *finder, const Rule *rule) {
    return g_hash_table_contains(finder->namer.met, rule);
}

void finder_note_met(Finder *finder, const Rule *rule) {
    g_hash_table_add(finder->namer.met, (gpointer)rule);
}
