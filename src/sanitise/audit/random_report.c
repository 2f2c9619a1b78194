#include "sanitise/audit/random_report.h"

#include "core/base/terminal.h"
#include "model/operation/operations.h"
#include "sanitise/audit/random_places.h"
#include "sanitise/source/visit.h"

enum {
    PLACES_ADVISED = 20,
    OPERATIONS_SHOWN = 4
};

static bool learn(SourceItem *item, void *operations) {
    operations_learn(operations, item->transaction);
    return true;
}

// Gives each line number in `names` the name of its operation.
static bool name_lines(Audit *audit, GHashTable *names, GError **error) {
    g_autoptr(Operations) operations = operations_new(audit->rules);
    g_autoptr(Source) source =
        source_open(audit->corpus_path, audit->rules, SOURCE_SANITISED, error);
    if (!source || !source_visit(&(SourceVisit){.source = source}, "finding endpoints", learn, NULL,
                                 operations, error))
        return false;
    g_autoptr(CorpusReader) reader = corpus_reader_open(audit->corpus_path, error);
    g_autoptr(GString) endpoint = g_string_new(NULL);
    g_autoptr(GString) action = g_string_new(NULL);
    for (guint left = g_hash_table_size(names);
         reader && left && corpus_reader_next_capture(reader, error).ptr;) {
        gpointer line = GSIZE_TO_POINTER(corpus_reader_line_number(reader));
        if (!g_hash_table_contains(names, line))
            continue;
        g_autoptr(Transaction) transaction = corpus_reader_parse(reader, error);
        if (!transaction)
            break;
        operations_name(operations, transaction, g_string_truncate(endpoint, 0),
                        g_string_truncate(action, 0));
        if (action->len)
            g_string_append_printf(endpoint, " %s", action->str);
        g_hash_table_insert(names, line, g_strdup(endpoint->str));
        left--;
    }
    return !*error;
}

static GString *operations_of(Audit *audit, const RandomPlace *place, GHashTable *names) {
    GString *text = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < place->lines->len; i++) {
        char *name =
            g_hash_table_lookup(names, GSIZE_TO_POINTER(g_array_index(place->lines, uint64_t, i)));
        if (name && *name && g_hash_table_add(seen, name) &&
            g_hash_table_size(seen) <= OPERATIONS_SHOWN)
            audit_append_masked(audit, g_string_append(text, text->len ? ", " : " of "),
                                span_of_string(name));
    }
    guint more = g_hash_table_size(seen) - MIN(g_hash_table_size(seen), OPERATIONS_SHOWN);
    if (more)
        g_string_append_printf(text, " and %u more operation%s", more, plural(more));
    return text;
}

bool report_random_places(Audit *audit, const GPtrArray *places, GError **error) {
    guint count = audit->strict ? places->len : MIN(places->len, PLACES_ADVISED);
    g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < count; i++) {
        const GArray *lines = ((const RandomPlace *)places->pdata[i])->lines;
        for (guint k = 0; k < lines->len; k++)
            g_hash_table_insert(names, GSIZE_TO_POINTER(g_array_index(lines, uint64_t, k)), NULL);
    }
    if (count && !name_lines(audit, names, error))
        return false;
    for (guint i = 0; i < count; i++) {
        const RandomPlace *place = places->pdata[i];
        g_autoptr(GString) of = operations_of(audit, place, names);
        g_autofree char *redacting =
            corpus_place_redacting_rule(audit, &place->place, FORMAT_NAMES[FORMAT_RANDOM]);
        g_autofree char *keeping = corpus_place_keeping_rule(audit, &place->place);
        corpus_place_report(audit, &place->place, !audit->strict, "a random-looking value",
                            of->str);
        audit_say(audit, "    to redact it: %s", redacting);
        audit_say(audit, "    or, to accept it: %s", keeping);
    }
    if (count < places->len)
        audit_say(audit, "%s: advice: and %u less likely place%s; --strict lists them all",
                  audit->corpus_path, places->len - count, plural(places->len - count));
    return true;
}
