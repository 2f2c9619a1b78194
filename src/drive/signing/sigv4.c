#include "drive/signing/sigv4.h"

#include "core/message/placeholder.h"
#include "decode/values/escape.h"
#include "decode/values/field.h"
#include "drive/signing/canonical.h"

#define ALGORITHM "AWS4-HMAC-SHA256"

enum {
    DAY_LENGTH = sizeof "20130524" - 1,
    SCOPE_PARTS = 4, // day/region/service/aws4_request
    SHA256_SIZE = 32
};

// A request while it is signed. It is a copy, so that a failure changes nothing.
typedef struct {
    Arena *arena;
    Message request;
    bool presigned;
    Span *parameters; // the query, or the value of Authorization
} Sigv4Request;

static Span *header_value(const Message *request, const char *name) {
    for (size_t i = 0; i < request->headers.count; i++) {
        if (span_equal_nocase(request->headers.items[i].name, span_of_string(name)))
            return &request->headers.items[i].value;
    }
    return NULL;
}

// The value, as a part of `text`; or absent. A query's names begin with X-Amz-.
static Span find_parameter(Span text, bool in_query, const char *name) {
    Span prefix = in_query ? SPAN("X-Amz-") : SPAN("");
    for (size_t start = 0; start < text.len;) {
        size_t end = in_query ? span_until(text, start, "&") : span_until(text, start, ", \t");
        Span pair = span_slice(text, start, end);
        size_t sign = span_until(pair, 0, "=");
        if (sign < pair.len && span_starts_with(pair, prefix) &&
            span_equal(span_slice(pair, prefix.len, sign), span_of_string(name)))
            return span_from(pair, sign + 1);
        start = end + 1;
    }
    return SPAN_ABSENT;
}

static bool is_presigned(const Message *request) {
    return span_equal(find_parameter(request->query, true, "Algorithm"), SPAN(ALGORITHM));
}

bool sigv4_is_signed(const Message *request) {
    const Span *authorization = header_value(request, "Authorization");
    return (authorization && span_starts_with(*authorization, SPAN(ALGORITHM " "))) ||
           is_presigned(request);
}

static Span get(const Sigv4Request *signing, const char *name) {
    Span raw = find_parameter(*signing->parameters, signing->presigned, name);
    return signing->presigned && raw.ptr ? unescape(signing->arena, ESCAPING_PERCENT, raw) : raw;
}

static bool set(Sigv4Request *signing, const char *name, Span value) {
    Span text = *signing->parameters;
    Span raw = find_parameter(text, signing->presigned, name);
    if (!raw.ptr || span_equal(get(signing, name), value))
        return raw.ptr != NULL;
    g_autoptr(GString) written = g_string_new(NULL);
    escape_append(written, signing->presigned ? ESCAPING_PERCENT : ESCAPING_NONE, 0, value);
    Edit edit = {(size_t)(raw.ptr - text.ptr), raw.len, span_of_buffer(written)};
    *signing->parameters = splice_edits(signing->arena, text, &edit, 1);
    return true;
}

// `stamp` is the same moment as `now`, written 20130524T000000Z.
static bool set_date(Sigv4Request *signing, GDateTime *now, Span stamp) {
    if (signing->presigned)
        return set(signing, "Date", stamp);
    Span *value =
        header_value(&signing->request, "X-Amz-Date") ?: header_value(&signing->request, "Date");
    if (!value)
        return false;
    // The names are English, since the program sets no locale for times.
    g_autofree char *http_date = g_date_time_format(now, "%a, %d %b %Y %H:%M:%S GMT");
    bool is_http_date = span_find_byte(*value, ',') != SPAN_NOT_FOUND;
    *value = is_http_date ? arena_copy(signing->arena, span_of_string(http_date)) : stamp;
    return true;
}

// Returns the new scope, or absent. It is read from the end, since an access key may hold a slash.
static Span set_day(Sigv4Request *signing, Span stamp) {
    Span credential = get(signing, "Credential");
    size_t start = credential.len;
    for (int slashes = 0; start && (credential.ptr[start - 1] != '/' || ++slashes < SCOPE_PARTS);)
        start--;
    if (!start || span_until(credential, start, "/") != start + DAY_LENGTH ||
        placeholder_find(credential).ptr)
        return SPAN_ABSENT;
    Edit edit = {start, DAY_LENGTH, span_slice(stamp, 0, DAY_LENGTH)};
    credential = splice_edits(signing->arena, credential, &edit, 1);
    set(signing, "Credential", credential);
    return span_from(credential, start);
}

static Span sha256_hex(Arena *arena, Span bytes) {
    g_autofree char *hex =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)bytes.ptr, bytes.len);
    return arena_copy(arena, span_of_string(hex));
}

// What the request declares, such as UNSIGNED-PAYLOAD, is signed in place of the body's hash.
static Span payload_hash(const Sigv4Request *signing, Span service, Span content) {
    const Span *header = header_value(&signing->request, "X-Amz-Content-Sha256");
    Span declared = signing->presigned ? get(signing, "Content-Sha256")
                    : header           ? *header
                                       : SPAN_ABSENT;
    if (declared.ptr)
        return declared;
    return signing->presigned && service_is_s3(service) ? SPAN("UNSIGNED-PAYLOAD")
                                                        : sha256_hex(signing->arena, content);
}

// The key is derived by an HMAC of each part of the scope in turn.
static Span signature_of(Arena *arena, Span secret_key, Span scope, Span text) {
    g_autoptr(GString) key = g_string_new("AWS4");
    span_append(key, secret_key);
    for (Span part; span_split(&scope, '/', &part);) {
        g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, (guchar *)key->str, key->len);
        g_hmac_update(hmac, (const guchar *)part.ptr, (gssize)part.len);
        g_hmac_get_digest(hmac, (guint8 *)g_string_set_size(key, SHA256_SIZE)->str,
                          &(gsize){SHA256_SIZE});
    }
    g_autofree char *hex = g_compute_hmac_for_data(G_CHECKSUM_SHA256, (guchar *)key->str, key->len,
                                                   (const guchar *)text.ptr, text.len);
    return arena_copy(arena, span_of_string(hex));
}

static bool sign(Sigv4Request *signing, Span content, Span secret_key, GDateTime *now) {
    Arena *arena = signing->arena;
    g_autofree char *written = g_date_time_format(now, "%Y%m%dT%H%M%SZ");
    Span stamp = arena_copy(arena, span_of_string(written));
    Span scope = set_day(signing, stamp);
    Span signed_headers = get(signing, "SignedHeaders");
    if (!scope.ptr || !signed_headers.len || !set_date(signing, now, stamp))
        return false;
    size_t region_end = span_until(scope, DAY_LENGTH + 1, "/");
    Span service = span_slice(scope, region_end + 1, span_until(scope, region_end + 1, "/"));
    Span payload = payload_hash(signing, service, content);
    g_autoptr(GString) text = g_string_new(NULL);
    if (span_starts_with(payload, SPAN("STREAMING-AWS4-")) || is_placeholder(payload) ||
        !canonical_request_append(text, &signing->request, service, signed_headers, payload))
        return false;
    Span request_hash = sha256_hex(arena, span_of_buffer(text));
    g_string_printf(text, ALGORITHM "\n%s\n", stamp.ptr);
    span_append(text, scope);
    span_append(g_string_append_c(text, '\n'), request_hash);
    return set(signing, "Signature", signature_of(arena, secret_key, scope, span_of_buffer(text)));
}

static void assign_if_changed(Span *kept, Span value) {
    if (!span_equal(*kept, value))
        *kept = value;
}

bool sigv4_sign(Arena *arena, Message *edited, Span content, Span secret_key, int64_t now_us) {
    g_autoptr(GDateTime) now = g_date_time_new_from_unix_utc(now_us / G_USEC_PER_SEC);
    if (!now || !sigv4_is_signed(edited))
        return false;
    size_t count = edited->headers.count;
    g_autofree Header *headers = g_memdup2(edited->headers.items, count * sizeof *headers);
    Sigv4Request signing = {arena, *edited, .presigned = is_presigned(edited)};
    signing.request.headers.items = headers;
    signing.parameters = signing.presigned ? &signing.request.query
                                           : header_value(&signing.request, "Authorization");
    if (!sign(&signing, content, secret_key, now))
        return false;
    assign_if_changed(&edited->query, signing.request.query);
    for (size_t i = 0; i < count; i++)
        assign_if_changed(&edited->headers.items[i].value, headers[i].value);
    return true;
}
