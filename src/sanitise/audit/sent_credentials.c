#include "sanitise/audit/sent_credentials.h"

#include "sanitise/redact/embedded.h"
#include "sanitise/source/source.h"

typedef struct {
    Issued *issued;
    size_t unpacking_limit;
} EarlierLines;

typedef struct {
    CleanFields *clean;
    bool has_found;
} SentHeaders;

static const void *note_candidate(const Value *value, void *found) {
    *(bool *)found |= possible_sent_credential(value).ptr != NULL;
    return NULL;
}

static void search_header(const Field *field, void *context) {
    SentHeaders *search = context;
    if (field->part != PART_HEADER || search->has_found || clean_has(search->clean, field, 0))
        return;
    walk_field(field, note_candidate, &search->has_found);
    if (!search->has_found)
        clean_add(search->clean, field, 0);
}

bool may_send_credential(CleanFields *clean, Transaction *transaction) {
    SentHeaders search = {clean, false};
    fields_of_message(transaction->request, ROLE_REQUEST, search_header, &search);
    return search.has_found;
}

static const void *observe_value(const Value *value, void *issued) {
    issued_observe(issued, value);
    return NULL;
}

static void observe_text(Issued *issued, const Field *field) {
    walk_field(field, observe_value, issued);
    issued_observe_words(issued, field);
}

static void observe_unpacked(const Embedded *embedded, void *issued) {
    if (!embedded->carrier)
        observe_text(issued, embedded->field);
}

static void observe_earlier(const Field *field, void *context) {
    const EarlierLines *earlier = context;
    observe_text(earlier->issued, field);
    embedded_search(field, (EmbeddedOptions){earlier->unpacking_limit, false, true,
                                             observe_unpacked, earlier->issued});
}

Issued *issued_before(const Audit *audit, uint64_t line, GError **error) {
    g_autoptr(Source) source =
        source_open(audit->corpus_path, audit->rules, SOURCE_SANITISED, error);
    g_autoptr(Issued) issued = issued_new();
    while (source) {
        g_autoptr(Transaction) transaction = source_next(source, error);
        if (!transaction || source_index(source) >= line)
            break;
        fields_of_transaction(transaction, observe_earlier,
                              &(EarlierLines){issued, audit->rules->max_decompressed});
    }
    return *error ? NULL : g_steal_pointer(&issued);
}
