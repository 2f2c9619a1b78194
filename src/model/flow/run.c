#include "model/flow/run.h"

Run *run_new(Store *store, size_t first, size_t count) {
    Run *run = g_new(Run, 1);
    *run = (Run){.count = count,
                 .results = g_new0(StepResult, count),
                 .store = store ? store_ref(store) : store_new(),
                 .first = first};
    return run;
}

void run_free(Run *run) {
    store_unref(run->store);
    g_free(run->results);
    g_free(run);
}

Transaction *run_transaction(const Run *run, size_t position) {
    Transaction *transaction = transaction_load(run->store, run->first + position);
    if (transaction && run->recorded && run->results[position].has_recorded_body) {
        g_autoptr(Transaction) recorded = run_transaction(run->recorded, position);
        transaction->response->body = recorded->response->body;
        arena_take_over(&transaction->arena, &recorded->arena);
    }
    return transaction;
}

void run_store_beside(Run *run, size_t position, Transaction *transaction,
                      const Transaction *recorded) {
    Message *response = transaction->response;
    Span body = response ? response->body : SPAN_ABSENT;
    bool is_same = body.len && recorded->response && span_equal(body, recorded->response->body);
    run->results[position].has_recorded_body = is_same;
    if (is_same)
        response->body = SPAN_ABSENT;
    transaction_store(run->store, run->first + position, transaction);
    if (is_same)
        response->body = body;
}

bool run_has_port(const Run *run, Span text) {
    const char *colon = text.len ? memrchr(text.ptr, ':', text.len) : NULL;
    uint64_t port = 0;
    return span_to_uint64(colon ? span_between(colon + 1, span_end(text)) : text, &port) && port &&
           (port == run->host.ports[0] || port == run->host.ports[1]);
}

// The results and the host follow the last transaction.
bool run_save(Run *run, const char *path, GError **error) {
    store_put(run->store, run->count,
              (Span){(const char *)run->results, run->count * sizeof *run->results});
    store_put(run->store, run->count + 1, (Span){(const char *)&run->host, sizeof run->host});
    return store_save(run->store, path, error);
}

Run *run_load(const char *path, size_t count) {
    g_autoptr(Store) store = store_load(path);
    g_auto(Arena) arena = {0};
    Span results = store ? store_get(store, count, &arena) : SPAN_ABSENT;
    Span host = store ? store_get(store, count + 1, &arena) : SPAN_ABSENT;
    if (!results.ptr || results.len != count * sizeof(StepResult) || host.len != sizeof(HostFacts))
        return NULL;
    Run *run = run_new(store, 0, count);
    memcpy(run->results, results.ptr, results.len);
    memcpy(&run->host, host.ptr, host.len);
    return run;
}
