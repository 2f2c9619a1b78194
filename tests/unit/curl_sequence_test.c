#include "formats/curl/curl_export.h"

#include "core/message/placeholder.h"
#include "model/flow/recording.h"

#include <setjmp.h>

#include <cmocka.h>

// As a run gives it: no wire bytes, no addresses, and event numbers that mean nothing.
static Transaction *exchange(const char *path, const char *body, const char *answer) {
    Transaction *transaction = transaction_new();
    Message *request = transaction->request = transaction_new_message(transaction);
    request->method = SPAN("POST");
    request->path = span_of_string(path);
    request->body = span_of_string(body);
    request->complete = true;
    request->first_event = strlen(path);
    transaction_add_header(transaction, &request->headers,
                           (Header){SPAN("Host"), SPAN("127.0.0.1:40123")});
    transaction_add_header(transaction, &request->headers,
                           (Header){SPAN("Origin"), SPAN("http://127.0.0.1:40123")});
    Span placeholder = placeholder_find(request->body);
    if (placeholder.ptr)
        transaction_add_redaction(
            transaction, (Redaction){SPAN("request.body"), SPAN("/password"), NO_ITEM,
                                     (uint64_t)(placeholder.ptr - body), placeholder.len,
                                     SPAN("plain"), SPAN("key"), .placeholder = placeholder});
    Message *response = transaction->response = transaction_new_message(transaction);
    response->status = 200;
    response->body = span_of_string(answer);
    response->first_event = 99;
    return transaction;
}

static void a_runs_transactions_carry_ids_and_lose_their_address(G_GNUC_UNUSED void **state) {
    g_autoptr(Transaction) create = exchange("/notes", "{}", "{\"id\":7}");
    g_autoptr(Transaction) change = exchange("/notes/7", "{", "");
    g_autoptr(GString) out = g_string_new(NULL);
    curl_append_sequence(out, (Transaction *[]){create, change}, 2, NULL, SPAN("a\ntouch ran"),
                         NULL);
    assert_non_null(strstr(out->str, "\nv1_id=$(take '7' body member 'id')\n"));
    assert_non_null(strstr(out->str, "\ntarget='/notes/'\"$(printf %s \"$v1_id\""));
    assert_null(strstr(out->str, "40123"));
    assert_null(strstr(out->str, "\ntouch ran"));
}

static void a_made_up_password_does_not_get_the_real_ones_variable(G_GNUC_UNUSED void **state) {
    g_autoptr(Transaction) wrong = exchange("/login", "{\"password\":\"__REDACTED_9__\"}", "");
    g_autoptr(Transaction) right = exchange("/login", "{\"password\":\"__REDACTED_4__\"}", "");
    RecordedSecret second = {SPAN("__REDACTED_4__"), .variable = SPAN("PASSWORD_2")};
    g_autoptr(GHashTable) secrets = span_table_new(NULL, NULL);
    g_hash_table_insert(secrets, &second.placeholder, &second);
    g_autoptr(GString) out = g_string_new(NULL);
    curl_append_sequence(out, (Transaction *[]){wrong, right}, 2, NULL, SPAN(""), secrets);
    assert_non_null(strstr(out->str, " OFCAP_SECRET_MADE_UP_PASSWORD __REDACTED_9__)"));
    assert_non_null(strstr(out->str, " OFCAP_SECRET_PASSWORD_2 __REDACTED_4__)"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_runs_transactions_carry_ids_and_lose_their_address),
        cmocka_unit_test(a_made_up_password_does_not_get_the_real_ones_variable)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
