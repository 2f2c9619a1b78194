#include "sanitise/redact/nameless.h"

#include "core/base/words.h"
#include "core/message/placeholder.h"
#include "decode/values/randomness.h"
#include "sanitise/redact/credential.h"

#define READING_WORDS                                                                              \
    "get list delete remove revoke describe search find count watch query read fetch lookup has "  \
    "exists status access"
#define WRITING_WORDS "create add new insert update set put edit save upsert invite"
#define USER_WORDS "user users account accounts admin member customer profile"
#define STORE_WORDS "secret secrets vault credential credentials keychain"
#define LOGIN_WORDS "login logon signin authenticate authentication reauthenticate unlock"

enum {
    SHORTEST_KEY = 16,
    SHORTEST_STRONG_PASSWORD = 8,
    LONGEST_PASSWORD = 64,
    LONGEST_NAME = 256,
    SECONDS_PER_HOUR = 3600
};

// Above microseconds since the epoch; and the nanoseconds of the years 2020 to 2040.
#define SMALLEST_RANDOM_NUMBER ((uint64_t)1 << 52)
#define NANOSECONDS_FROM 1577836800000000000U
#define NANOSECONDS_TO 2208988800000000000U

// As in SignIn, where SignUp is the other.
static bool has_phrase(Span name, const char *firsts, const char *seconds) {
    for (Span word, last = SPAN_ABSENT; name_take_word(&name, &word); last = word) {
        if (word_is_in_list(last, span_of_string(firsts)) &&
            word_is_in_list(word, span_of_string(seconds)))
            return true;
    }
    return false;
}

static bool is_only_words(Span name, const char *words) {
    for (Span word; name_take_word(&name, &word);) {
        if (!word_is_in_list(word, span_of_string(words)))
            return false;
    }
    return true;
}

static bool logs_in(Span method, Span service) {
    bool opens = name_has_word(method, "create open new start begin establish init");
    return name_has_word(method, LOGIN_WORDS) || has_phrase(method, "log sign", "in on") ||
           name_ends_with_word(method, "auth authorize authorise") ||
           (opens && name_has_word(method, "session sessions")) ||
           is_only_words(method, "session sessions connect handshake") ||
           (opens && is_only_words(method, "create open new") &&
            name_has_word(service, "session sessions"));
}

static bool issues_token(Span method, Span service, bool only_reads) {
    if (only_reads)
        return name_ends_with_word(method, "token jwt ticket") &&
               name_has_word(method, "get fetch");
    return name_has_word(method, "token tokens jwt apikey") ||
           has_phrase(method, "api access secret private signing", "key keys") ||
           name_has_word(service, "token tokens oauth");
}

static bool writes_account(Span method, Span service) {
    return name_has_word(method, "register signup enroll enrol") ||
           has_phrase(method, "sign", "up") || is_only_words(method, USER_WORDS) ||
           (name_has_word(method, WRITING_WORDS) &&
            (name_has_word(method, USER_WORDS) ||
             (is_only_words(method, WRITING_WORDS) && name_has_word(service, USER_WORDS))));
}

static CallPurpose purpose_of(Span method, Span service, bool only_reads) {
    if (!only_reads && (names_second_factor(method) || name_has_word(method, "pin passcode") ||
                        has_phrase(method, "verify confirm redeem", "code")))
        return PURPOSE_CODE;
    if (!only_reads && name_has_word(method, "password passwords passwd passphrase pwd"))
        return PURPOSE_PASSWORD;
    if (!only_reads && logs_in(method, service))
        return PURPOSE_LOGIN;
    if (name_has_word(method, STORE_WORDS) || name_has_word(service, STORE_WORDS) ||
        name_ends_with_word(method, "password passwords passphrase") ||
        has_phrase(method, "recovery backup", "codes"))
        return PURPOSE_STORE;
    if (issues_token(method, service, only_reads))
        return PURPOSE_TOKEN;
    if (!only_reads && writes_account(method, service))
        return PURPOSE_ACCOUNT;
    return name_has_word(method, "key keys token tokens session sessions") ||
                   name_has_word(service, LOGIN_WORDS " auth token tokens keys")
               ? PURPOSE_KEYS
               : PURPOSE_NONE;
}

static bool method_only_reads(Span method) {
    return name_has_word(method, READING_WORDS) &&
           !name_has_word(method, WRITING_WORDS " issue generate refresh exchange");
}

CallPurpose method_purpose(Span method) {
    return purpose_of(method, SPAN(""), method_only_reads(method));
}

// Takes the last segment that is a word, and no id, off `path`.
static Span take_last_name(Span *path) {
    while (path->len) {
        const char *slash = memrchr(path->ptr, '/', path->len);
        Span segment = span_between(slash ? slash + 1 : path->ptr, span_end(*path));
        path->len -= segment.len + (slash != NULL);
        if (g_ascii_isalpha(span_at(segment, 0)) && !looks_generated(segment))
            return segment;
    }
    return SPAN("");
}

static CallPurpose read_purpose(NamelessCall *call) {
    const Message *request = call->transaction ? call->transaction->request : NULL;
    if (call->is_read || !request)
        return call->purpose;
    Span path = request->path;
    Span method = take_last_name(&path);
    Span service = take_last_name(&path);
    call->is_read = true;
    call->lists = name_has_word(method, "list search");
    call->only_reads = method_only_reads(method) || word_is_among(request->method, "GET DELETE");
    call->purpose = method.len ? purpose_of(method, service, call->only_reads) : PURPOSE_NONE;
    if (call->purpose <= PURPOSE_KEYS && g_hash_table_contains(call->logins, &request->path)) {
        call->purpose = PURPOSE_TOKEN;
        call->lists = false;
    }
    return call->purpose;
}

Topic nameless_call_topic(NamelessCall *call) {
    CallPurpose purpose = read_purpose(call);
    return purpose == PURPOSE_STORE || purpose == PURPOSE_PASSWORD ? TOPIC_SECRETS
           : purpose == PURPOSE_TOKEN || purpose == PURPOSE_CODE   ? TOPIC_TOKENS
           : purpose == PURPOSE_LOGIN                              ? TOPIC_LOGIN
                                                                   : TOPIC_NONE;
}

void nameless_call_clear(NamelessCall *call) {
    for (size_t i = 0; i < G_N_ELEMENTS(call->texts); i++)
        g_clear_pointer(&call->texts[i], g_hash_table_unref);
}

typedef struct {
    Role role;
    ProtobufVisitor visit;
    void *context;
} LeafSearch;

static void visit_leaves_of(const Field *field, void *context) {
    const LeafSearch *search = context;
    ProtobufValue root;
    if (field->role == search->role && field_open_protobuf(field, &root))
        protobuf_visit_leaves(&root, search->visit, search->context);
}

void call_visit_leaves(const Transaction *transaction, Role role, ProtobufVisitor visit,
                       void *context) {
    fields_of_transaction((Transaction *)transaction, visit_leaves_of,
                          &(LeafSearch){role, visit, context});
}

static bool is_email(Span text) {
    size_t at_sign = span_skip_alnum(text, 0, "._+-");
    size_t end = span_skip_alnum(text, at_sign + 1, ".-");
    return at_sign && span_at(text, at_sign) == '@' && end == text.len &&
           span_until(text, at_sign, ".") + strlen(".io") <= end &&
           g_ascii_isalpha(text.ptr[end - 1]);
}

static bool is_plain_words(Span text) {
    return !has_digit(text) && span_is_utf8(text) &&
           span_until(text, 0, "!#$%&*+=?@^~_") == text.len && looks_like_words(text);
}

static bool could_be_name(Span text) {
    return text.len <= LONGEST_NAME &&
           (is_plain_words(text) || text_is_uuid(text) || is_email(text) ||
            (span_skip(text, 0, G_CSET_a_2_z G_CSET_DIGITS "._-/:") == text.len &&
             !looks_generated(text)));
}

// What a rule for passwords asks for, such as Tr0ub4dor&3.
static bool is_strong_password(Span text) {
    return text.len >= SHORTEST_STRONG_PASSWORD && text.len <= LONGEST_PASSWORD &&
           has_digit(text) && span_until(text, 0, G_CSET_A_2_Z) < text.len &&
           span_until(text, 0, G_CSET_a_2_z) < text.len &&
           span_until(text, 0, "!#$&*@^") < text.len &&
           span_until(text, 0, " \t\r\n/\\\"<>{}[]=:,;") == text.len && !is_email(text);
}

bool is_never_password(Span text) {
    return is_setting(text) || is_email(text) || looks_like_version_or_date(text) ||
           span_starts_with(text, SPAN("https://")) || span_starts_with(text, SPAN("http://")) ||
           span_starts_with(text, SPAN("type.googleapis.com/"));
}

bool could_be_nameless_password(const ProtobufValue *value) {
    Span text = value->wire.bytes;
    return !value->member && value->kind == PROTOBUF_TEXT && text.len >= strlen("1234") &&
           text.len <= LONGEST_PASSWORD && !is_never_password(text) && !text_is_uuid(text) &&
           !holds_placeholder(text);
}

typedef struct {
    Span first;
    size_t count;
    bool has_likelier_name;
} MessageTexts;

static void note_text(const ProtobufValue *value, void *context) {
    MessageTexts *texts = context;
    Span text = value->wire.bytes;
    if ((value->kind != PROTOBUF_TEXT && value->kind != PROTOBUF_BYTES) || !text.len)
        return;
    if (!texts->count++)
        texts->first = text;
    else if (!is_email(texts->first) && !text_is_uuid(texts->first))
        texts->has_likelier_name |=
            is_email(text) || (has_digit(texts->first) && is_plain_words(text));
}

// Who or what a call is about comes first. But ChangePassword may start with the old one, and a
// login's only text is what it logs in with.
static const char *find_user_name(CallPurpose purpose, const ProtobufValue *root) {
    MessageTexts texts = {0};
    protobuf_visit_leaves(root, note_text, &texts);
    bool may_be_first = purpose == PURPOSE_PASSWORD  ? texts.count > 2 || text_is_uuid(texts.first)
                        : purpose == PURPOSE_LOGIN   ? texts.count > 1 && !texts.has_likelier_name
                        : purpose == PURPOSE_ACCOUNT ? true
                                                     : texts.count > 1;
    return may_be_first && texts.count && could_be_name(texts.first) ? texts.first.ptr : NULL;
}

static void *hash_of(Span text) {
    return GSIZE_TO_POINTER(span_hash(text));
}

static void add_text(const ProtobufValue *value, void *texts) {
    if (value->kind == PROTOBUF_TEXT)
        g_hash_table_add(texts, hash_of(value->wire.bytes));
}

static bool is_shown_back(NamelessCall *call, Span text) {
    if (!call->texts[ROLE_RESPONSE])
        call_visit_leaves(call->transaction, ROLE_RESPONSE, add_text,
                          call->texts[ROLE_RESPONSE] = g_hash_table_new(NULL, NULL));
    return g_hash_table_contains(call->texts[ROLE_RESPONSE], hash_of(text));
}

bool looks_like_key(Span text) {
    return text.len >= SHORTEST_KEY && looks_generated(text) && !text_is_uuid(text) &&
           span_skip_alnum(text, 0, "+/=-_.~:|") == text.len && text.ptr[0] != '/';
}

static bool takes_sent_text(NamelessCall *call, const ProtobufValue *root, Span text) {
    CallPurpose purpose = call->purpose;
    if (is_strong_password(text))
        return true;
    if (purpose == PURPOSE_NONE || is_never_password(text))
        return false;
    if (purpose == PURPOSE_KEYS || (purpose == PURPOSE_STORE && call->only_reads))
        return looks_like_key(text);
    if (call->message != root->wire.bytes.ptr) {
        call->message = root->wire.bytes.ptr;
        call->user_name = find_user_name(purpose, root);
    }
    // A display name or a scope comes back with what was made.
    bool makes = purpose == PURPOSE_ACCOUNT || purpose == PURPOSE_TOKEN;
    return text.ptr != call->user_name && !(purpose == PURPOSE_ACCOUNT && text_is_uuid(text)) &&
           !(makes && is_plain_words(text) && is_shown_back(call, text));
}

typedef struct {
    NamelessCall *call;
    ProtobufValue root;
} KeptTexts;

static void add_kept_text(const ProtobufValue *value, void *context) {
    KeptTexts *kept = context;
    if (value->kind == PROTOBUF_TEXT &&
        !takes_sent_text(kept->call, &kept->root, value->wire.bytes))
        add_text(value, kept->call->texts[ROLE_REQUEST]);
}

static void add_kept_texts(const Field *field, void *call) {
    KeptTexts kept = {.call = call};
    if (field->role == ROLE_REQUEST && field_open_protobuf(field, &kept.root))
        protobuf_visit_leaves(&kept.root, add_kept_text, &kept);
}

static bool was_asked_for(NamelessCall *call, Span text) {
    if (!call->texts[ROLE_REQUEST]) {
        call->texts[ROLE_REQUEST] = g_hash_table_new(NULL, NULL);
        fields_of_transaction((Transaction *)call->transaction, add_kept_texts, call);
    }
    return g_hash_table_contains(call->texts[ROLE_REQUEST], hash_of(text));
}

static bool takes_answered_text(NamelessCall *call, const Value *value) {
    Span text = value->text;
    CallPurpose purpose = call->purpose;
    if (purpose == PURPOSE_NONE || is_never_password(text) || was_asked_for(call, text))
        return false;
    if (purpose == PURPOSE_KEYS || purpose == PURPOSE_ACCOUNT || call->lists)
        return looks_like_key(text) && (purpose != PURPOSE_ACCOUNT || value->index > 0);
    if (purpose == PURPOSE_STORE && call->only_reads)
        return true;
    return looks_like_credential(text_after_scheme(text));
}

static bool takes_number(const NamelessCall *call, const Value *value) {
    uint64_t number = value->protobuf->wire.bits;
    size_t digits = value->text.len;
    if (value->protobuf->depth > 1 || !span_is_digits(value->text))
        return false;
    if (value->field->role == ROLE_REQUEST)
        return call->purpose == PURPOSE_CODE
                   ? digits >= strlen("1234") && digits <= strlen("12345678")
                   : call->purpose == PURPOSE_LOGIN && digits == strlen("123456") &&
                         number % SECONDS_PER_HOUR;
    return (call->purpose == PURPOSE_LOGIN || call->purpose == PURPOSE_TOKEN) &&
           number >= SMALLEST_RANDOM_NUMBER &&
           (number < NANOSECONDS_FROM || number > NANOSECONDS_TO);
}

static bool takes_bytes(const NamelessCall *call, const Value *value) {
    Span bytes = value->protobuf->wire.bytes;
    if (call->purpose == PURPOSE_NONE || (call->purpose == PURPOSE_ACCOUNT && !value->index))
        return false;
    bool is_stored = call->purpose == PURPOSE_STORE && !call->lists &&
                     call->only_reads == (value->field->role == ROLE_RESPONSE);
    return is_stored || (bytes.len <= PROTOBUF_LONGEST_IN_HEX && bytes_look_random(bytes));
}

bool nameless_call_takes(NamelessCall *call, const Value *value) {
    ProtobufKind kind = value->protobuf->kind;
    read_purpose(call);
    if (!call->transaction || !value->text.len || is_placeholder(value->text))
        return false;
    if (kind == PROTOBUF_BYTES)
        return takes_bytes(call, value);
    if (kind != PROTOBUF_TEXT)
        return protobuf_kind_is_number(kind) && takes_number(call, value);
    if (value->field->role != ROLE_REQUEST)
        return takes_answered_text(call, value);
    const Value *root = value;
    while (root->parent)
        root = root->parent;
    return takes_sent_text(call, root->protobuf, value->protobuf->wire.bytes);
}
