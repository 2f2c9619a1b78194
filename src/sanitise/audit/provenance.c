#include "sanitise/audit/checks.h"

#include "core/base/terminal.h"
#include "core/json/json.h"
#include "sanitise/corpus/reader.h"
#include "sanitise/corpus/writer.h"
#include "sanitise/source/origins.h"
#include "sanitise/source/source.h"

enum {
    LINES_SHOWN = 5
};

typedef struct {
    Audit *audit;
    uint64_t differing;
} CorpusCheck;

// The field of the fresh line in which the two first differ. Only its names are shown.
static char *differing_field(Span fresh_line, Span line) {
    g_auto(Arena) arena = {0};
    GString *name = g_string_new(NULL);
    const JsonNode *fresh = json_parse(&arena, fresh_line, NULL);
    const JsonNode *found = json_parse(&arena, line, NULL);
    while (fresh && found && fresh->kind == JSON_KIND_OBJECT) {
        const JsonNode *object = found;
        for (fresh = fresh->first; fresh; fresh = fresh->next) {
            found = json_member(object, fresh->key);
            if (!found || !span_equal(found->raw, fresh->raw))
                break;
        }
        if (fresh)
            span_append(g_string_append(name, name->len ? "." : ""), fresh->key);
    }
    return g_string_free(name->len ? name : g_string_append(name, "its layout"), FALSE);
}

static void note_difference(CorpusCheck *comparison, uint64_t number, Span fresh, Span line) {
    if (comparison->differing++ >= LINES_SHOWN)
        return;
    g_autofree char *field = fresh.ptr && line.ptr ? differing_field(fresh, line) : NULL;
    audit_finding(comparison->audit, "%s, line %" G_GUINT64_FORMAT ": %s%s",
                  comparison->audit->corpus_path, number,
                  field      ? "differs from a fresh extract in "
                  : line.ptr ? "a fresh extract ends before this line"
                             : "missing; a fresh extract goes on here",
                  field ? field : "");
}

static bool compare_lines(CorpusCheck *comparison, Source *source, CorpusReader *reader,
                          GError **error) {
    g_autoptr(GString) fresh = g_string_new(NULL);
    for (uint64_t number = 0;;) {
        g_autoptr(Transaction) transaction = source_next(source, error);
        bool has_line = !*error && corpus_reader_next_capture(reader, error).ptr;
        if (*error || (!transaction && !has_line))
            return !*error;
        number = has_line ? corpus_reader_line_number(reader) : number + 1;
        Span line = has_line ? corpus_reader_line(reader) : SPAN_ABSENT;
        Span expected = SPAN_ABSENT;
        if (transaction) {
            corpus_append_line(g_string_truncate(fresh, 0), transaction);
            expected = span_trim(span_of_buffer(fresh));
        }
        if (!span_equal(expected, line))
            note_difference(comparison, number, expected, line);
    }
}

static bool compare_with(Audit *audit, const char *const *captures, size_t count, GError **error) {
    g_autoptr(Source) source =
        source_open_captures(captures, count, audit->rules, SOURCE_SANITISED, error);
    g_autoptr(CorpusReader) reader = source ? corpus_reader_open(audit->corpus_path, error) : NULL;
    CorpusCheck comparison = {audit, 0};
    if (!reader)
        return false;
    source_show_progress(source, "comparing with the captures");
    if (!compare_lines(&comparison, source, reader, error))
        return false;
    source_report(source);
    if (comparison.differing > LINES_SHOWN)
        audit_say(audit, "    and %" G_GUINT64_FORMAT " more", comparison.differing - LINES_SHOWN);
    if (comparison.differing)
        audit_say(audit, "    fix: run 'ofcap extract'; the corpus was edited, or the rules or the "
                         "captures have changed since");
    else
        audit_say(audit, "The corpus is what its captures give.");
    return true;
}

bool check_against_captures(Audit *audit, GError **error) {
    g_autoptr(GPtrArray) origins = origins_read(audit->corpus_path, error);
    if (!origins)
        return false;
    origins_locate(origins, NULL, audit->dir);
    g_autofree const char **captures = g_new0(const char *, origins->len);
    for (guint i = 0; i < origins->len; i++) {
        const CorpusOrigin *origin = origins->pdata[i];
        captures[i] = origin->path;
        if (!origin->path) {
            audit_say(audit,
                      "Skipped the comparison with a fresh extract: the capture '%s' is not "
                      "present in %s.",
                      origin->name, audit->dir);
            return true;
        }
    }
    return !origins->len || compare_with(audit, captures, origins->len, error);
}
