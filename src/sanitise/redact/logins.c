#include "sanitise/redact/logins.h"

#include "sanitise/redact/nameless.h"

typedef struct {
    const Secrets *secrets;
    const Secret *found;
} IssueSearch;

void logins_note_credential(Logins *logins, Secret *secret) {
    logins->has_new_credential |= !secret->is_credential;
    secret->is_credential = true;
}

static void find_credential(const ProtobufValue *value, void *context) {
    IssueSearch *search = context;
    Span bytes = text_after_scheme(value->wire.bytes);
    const Secret *secret = !value->member && bytes.len >= SHORTEST_ECHO
                               ? secrets_lookup(search->secrets, bytes)
                               : NULL;
    if (secret && (secret->twin_of ?: secret)->is_credential)
        search->found = secret;
}

static bool is_one_request(const Transaction *transaction) {
    const Message *request = transaction->request;
    size_t sent = 0;
    for (size_t i = 0; i < transaction->message_count; i++)
        sent += transaction->messages[i].from == SENDER_CLIENT;
    ProtobufValue root;
    return sent ? sent == 1 && message_is_grpc(request)
                : request->body.len && protobuf_open(request, false, request->body, &root);
}

static bool headers_hold(const Headers *headers, Span value) {
    for (size_t i = 0; i < headers->count; i++) {
        if (span_find(headers->items[i].value, value) != SPAN_NOT_FOUND)
            return true;
    }
    return false;
}

// A token may also be issued in the metadata.
static void find_in_headers(IssueSearch *search, const Headers *headers) {
    for (size_t i = 0; i < headers->count; i++)
        find_credential(&(ProtobufValue){.wire.bytes = headers->items[i].value}, search);
}

bool logins_issues_credential(Logins *logins, const Secrets *secrets,
                              const Transaction *transaction) {
    if (!transaction->request || !transaction->response || !is_one_request(transaction))
        return false;
    logins->has_calls = true;
    IssueSearch answer = {secrets, NULL};
    IssueSearch request = {secrets, NULL};
    call_visit_leaves(transaction, ROLE_RESPONSE, find_credential, &answer);
    find_in_headers(&answer, &transaction->response->headers);
    find_in_headers(&answer, &transaction->response->trailers);
    if (answer.found)
        call_visit_leaves(transaction, ROLE_REQUEST, find_credential, &request);
    return answer.found && answer.found != request.found &&
           !headers_hold(&transaction->request->headers, answer.found->value);
}

bool logins_want_another_pass(Logins *logins) {
    bool wanted = logins->has_calls && logins->has_new_credential;
    logins->has_new_credential = false;
    return wanted;
}
