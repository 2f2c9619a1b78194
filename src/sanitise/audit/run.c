#include "sanitise/audit/run.h"

#include "core/base/error.h"
#include "core/base/terminal.h"
#include "sanitise/audit/checks.h"
#include "sanitise/audit/personal_names.h"
#include "sanitise/corpus/files.h"
#include "wire/capture/catalog.h"

static bool check_corpus(Audit *audit, GivenSearch *given, BaselineTexts *baseline,
                         Provenance *provenance, uint64_t *lines, GError **error) {
    const char *path = audit->corpus_path;
    if (capture_is_capture(path))
        return fail_with(error,
                         "%s is a capture, which is never safe to commit; audit the corpus "
                         "that 'ofcap extract' makes from it",
                         path);
    return corpus_can_be_read_again(path, error) && check_contents(audit, given, lines, error) &&
           check_against_captures(audit, provenance, baseline, error);
}

bool audit_run(Audit *audit, const GPtrArray *paths, GError **error) {
    g_autoptr(Redactor) unshowable = redactor_new(audit->rules);
    g_autoptr(GHashTable) accepted = g_hash_table_new(NULL, NULL);
    g_autoptr(SearchAhead) ahead = search_ahead_new(audit->rules, names_personal_data);
    audit->unshowable = unshowable;
    audit->ahead = ahead;
    audit->accepted = accepted;
    g_autoptr(GivenSearch) given = given_search_new(audit);
    g_autoptr(BaselineTexts) baseline = baseline_texts_read(audit, error);
    if (!baseline)
        return false;
    uint64_t lines = 0;
    g_auto(Provenance) provenance = {.is_tallied = audit->rules->split && paths->len > 1};
    g_autoptr(GHashTable) advised = provenance.is_tallied ? span_table_new(g_free, NULL) : NULL;
    audit->advised = advised;
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < paths->len; i++) {
        audit->corpus_path = paths->pdata[i];
        g_string_append_printf(names, "%s%s", i ? " and " : "", audit->corpus_path);
        if (!check_corpus(audit, given, baseline, &provenance, &lines, error))
            return false;
    }
    if (audit->repeated_advice)
        audit_say(audit, "The same advice applies %zu more time%s, in later files.",
                  audit->repeated_advice, plural(audit->repeated_advice));
    provenance_finish(audit, &provenance, baseline);
    if (provenance.is_tallied)
        g_string_printf(names, "the %u files", paths->len);
    baseline_texts_check(baseline, given);
    given_search_report(given);
    check_file_permissions(audit);
    if (audit->findings)
        audit_say(audit, "%zu finding%s: do not commit %s as %s.", audit->findings,
                  plural(audit->findings), names->str, paths->len == 1 ? "it is" : "they are");
    else
        audit_say(audit, "No findings in %" G_GUINT64_FORMAT " line%s of %s.", lines, plural(lines),
                  names->str);
    return true;
}
