#include "sanitise/audit/checks.h"

#include "core/base/terminal.h"
#include "core/json/json.h"
#include "sanitise/audit/older_line.h"
#include "sanitise/audit/undecoded.h"
#include "sanitise/corpus/reader.h"
#include "sanitise/corpus/writer.h"
#include "sanitise/source/origins.h"
#include "sanitise/source/visit.h"

enum {
    LINES_SHOWN = 5
};

typedef struct {
    Audit *audit;
    uint64_t differing;
    uint64_t older; // lines that differ only because an earlier release wrote them
    bool is_edited;
    Redactor *redactor;
    CorpusReader *reader;
    Undecoded undecoded;
    bool has_line;       // the reader's, which is yet to be compared
    Transaction *stored; // that line, once it has been parsed
    uint64_t number;     // of the line that was compared last
    GString *text;       // scratch
    GError **error;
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

static void note_difference(CorpusCheck *check, uint64_t number, Span fresh, Span line,
                            LineDifference difference) {
    check->older += difference == LINE_IS_OLDER;
    check->is_edited |= difference == LINE_IS_EDITED;
    if (difference == LINE_IS_OLDER || check->differing++ >= LINES_SHOWN)
        return;
    g_autofree char *field = fresh.ptr && line.ptr ? differing_field(fresh, line) : NULL;
    audit_finding(check->audit, "%s, line %" G_GUINT64_FORMAT ": %s%s%s", check->audit->corpus_path,
                  number,
                  field      ? "differs from a fresh extract in "
                  : line.ptr ? "a fresh extract ends before this line"
                             : "missing; a fresh extract goes on here",
                  field ? field : "",
                  difference == LINE_HAS_SECRET ? ", and keeps a secret that is found now" : "");
}

// Most lines are just what a fresh extract gives, and are never parsed.
static Transaction *stored_of(CorpusCheck *check) {
    if (check->has_line && !check->stored)
        check->stored = corpus_reader_parse(check->reader, check->error);
    return check->stored;
}

static void leave_line(CorpusCheck *check) {
    check->has_line = false;
    g_clear_pointer(&check->stored, transaction_free);
}

// False at the corpus's end, or with an error.
static bool reach_line(CorpusCheck *check) {
    while (!check->has_line && !*check->error &&
           corpus_reader_next_capture(check->reader, check->error).ptr) {
        check->has_line = true;
        Span line = corpus_reader_line(check->reader);
        if (undecoded_may_concern(&check->undecoded, line) && stored_of(check) &&
            undecoded_see_stored(&check->undecoded, check->stored, line)) {
            check->older++;
            leave_line(check);
        }
    }
    return check->has_line && !*check->error;
}

// Either the line or `captured` may be missing.
static void compare_line(CorpusCheck *check, const Transaction *captured) {
    check->number = check->has_line ? corpus_reader_line_number(check->reader) : check->number + 1;
    Span line = check->has_line ? corpus_reader_line(check->reader) : SPAN_ABSENT;
    Span expected = SPAN_ABSENT;
    g_autoptr(Transaction) fresh = captured ? transaction_borrow(captured) : NULL;
    if (fresh) {
        redactor_apply(check->redactor, fresh);
        corpus_append_line(g_string_truncate(check->text, 0), fresh);
        expected = span_trim(span_of_buffer(check->text));
    }
    if (!span_equal(expected, line)) {
        DifferingLine differing = {
            check->audit->rules, check->redactor, captured, fresh, stored_of(check), line};
        note_difference(check, check->number, expected, line,
                        fresh && check->stored ? line_difference(&differing) : LINE_IS_EDITED);
    }
    leave_line(check);
}

static bool compare_captured(SourceItem *item, void *context) {
    CorpusCheck *check = context;
    reach_line(check);
    if (!*check->error &&
        !undecoded_see_captured(&check->undecoded, item->transaction, check->stored))
        compare_line(check, item->transaction);
    return !*check->error;
}

static bool compare_lines(CorpusCheck *check, Source *source, GError **error) {
    g_autoptr(CorpusReader) reader = corpus_reader_open(check->audit->corpus_path, error);
    g_autoptr(GString) text = g_string_new(NULL);
    check->redactor = source_redactor(source);
    check->reader = reader;
    check->text = text;
    check->error = error;
    if (reader)
        source_visit(&(SourceVisit){.source = source}, "comparing with the captures",
                     compare_captured, NULL, check, error);
    while (reach_line(check))
        compare_line(check, NULL);
    leave_line(check);
    undecoded_clear(&check->undecoded);
    return !*error;
}

static void finish_source(Provenance *provenance, BaselineTexts *baseline) {
    if (!provenance->source)
        return;
    source_report(provenance->source);
    baseline_texts_search_echoes(baseline, source_redactor(provenance->source));
    provenance_clear(provenance);
}

static bool choose_captures(const Audit *audit, Provenance *provenance, BaselineTexts *baseline,
                            const GPtrArray *captures, GError **error) {
    if (audit->rules->split && provenance->source && source_choose(provenance->source, captures)) {
        redactor_restart_numbers(source_redactor(provenance->source));
        return true;
    }
    finish_source(provenance, baseline);
    provenance->source =
        source_open_captures(audit->dir, captures, audit->rules, SOURCE_UNSANITISED, error);
    return provenance->source != NULL;
}

static bool compare_with(Audit *audit, Provenance *provenance, GError **error) {
    CorpusCheck check = {.audit = audit};
    if (!compare_lines(&check, provenance->source, error))
        return false;
    if (check.differing > LINES_SHOWN)
        audit_say(audit, "    and %" G_GUINT64_FORMAT " more", check.differing - LINES_SHOWN);
    if (check.differing)
        audit_say(audit, "    fix: run 'ofcap extract'; %s",
                  check.is_edited ? "the corpus was edited, or the rules or the "
                                    "captures have changed since"
                                  : "this release, or a new rule, finds more");
    else if (check.older)
        audit_say(audit,
                  "%s: advice: an earlier release wrote it. It is true to its captures, but 'ofcap "
                  "extract' would now write %" G_GUINT64_FORMAT " line%s otherwise.",
                  audit->corpus_path, check.older, plural(check.older));
    else if (provenance->is_tallied)
        provenance->true_files++;
    else
        audit_say(audit, "The corpus is what its captures give.");
    return true;
}

static void say_skipped(Audit *audit, Provenance *provenance, const CorpusOrigin *origin) {
    if (origin->is_replaced)
        audit_say(audit,
                  "Skipped the comparison with a fresh extract: the capture '%s' is in "
                  "raw/replaced. If it has been recorded again, run 'ofcap extract'.",
                  origin->name);
    else if (provenance->is_tallied)
        provenance->skipped_files++;
    else
        audit_say(audit,
                  "Skipped the comparison with a fresh extract: the capture '%s' is not "
                  "present in %s.",
                  origin->name, audit->dir);
}

bool check_against_captures(Audit *audit, Provenance *provenance, BaselineTexts *baseline,
                            GError **error) {
    g_autoptr(GPtrArray) origins = origins_read(audit->corpus_path, error);
    if (!origins)
        return false;
    origins_locate(origins, NULL, audit->dir);
    g_autoptr(GPtrArray) captures = g_ptr_array_new();
    for (guint i = 0; i < origins->len; i++) {
        const CorpusOrigin *origin = origins->pdata[i];
        g_ptr_array_add(captures, origin->path);
        if (!origin->path) {
            say_skipped(audit, provenance, origin);
            return true;
        }
    }
    return !origins->len || (choose_captures(audit, provenance, baseline, captures, error) &&
                             compare_with(audit, provenance, error));
}

void provenance_finish(Audit *audit, Provenance *provenance, BaselineTexts *baseline) {
    finish_source(provenance, baseline);
    guint count = provenance->true_files;
    if (count)
        audit_say(audit, "%u file%s of the corpus %s.", count, plural(count),
                  count == 1 ? "is what its captures give" : "are what their captures give");
    count = provenance->skipped_files;
    if (count)
        audit_say(audit,
                  "Skipped the comparison with a fresh extract for %u file%s whose capture is not "
                  "present in %s.",
                  count, plural(count), audit->dir);
}

void provenance_clear(Provenance *provenance) {
    g_clear_pointer(&provenance->source, source_free);
}
