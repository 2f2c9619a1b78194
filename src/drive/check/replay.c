#include "drive/check/replay.h"

#include "core/base/terminal.h"
#include "drive/check/common_rules.h"
#include "drive/check/early_comparison.h"
#include "drive/check/hide.h"
#include "drive/check/host_output.h"

static void add_rule(GArray *found, Arena *arena, const Expected *expected,
                     const SharedPlace *place, unsigned flag) {
    Redactor *redactor = expected->script->redactor;
    GString *item = g_string_new(NULL);
    compare_rules_append_item(item, hide_in_rule(arena, redactor, place->pointer),
                              hide_in_rule(arena, redactor, place->detail),
                              flag >= TREAT_ANY_ID ? flag : 0);
    OperationRule rule = {{place->operation,
                           flag == TREAT_UNORDERED ? RULE_UNORDERED : RULE_VOLATILE,
                           arena_adopt(arena, item)},
                          &expected->reference.recording->steps[place->position],
                          (place->unruled & flag) != 0};
    g_array_append_val(found, rule);
}

static int by_endpoint(const void *a, const void *b) {
    return span_compare(((const LearntRule *)a)->endpoint, ((const LearntRule *)b)->endpoint);
}

// After a wrong status the server's state is not the recording's, and teaches nothing.
static uint64_t first_wrong_status(const GArray *differences) {
    for (guint i = 0; i < differences->len; i++) {
        if (difference_is_about_status(difference_at(differences, i)))
            return difference_at(differences, i)->index;
    }
    return UINT64_MAX;
}

// Of OperationRule: what varied in the steps whose index is less than `before`.
static GArray *find_rules(Arena *arena, const Expected *expected, uint64_t before) {
    GArray *found = g_array_new(FALSE, FALSE, sizeof(OperationRule));
    const GPtrArray *places = shared_places(expected->baseline->shared);
    for (guint i = 0; i < places->len; i++) {
        const SharedPlace *place = places->pdata[i];
        unsigned flags = place->treatment;
        if (!flags || expected->reference.recording->steps[place->position].index >= before)
            continue;
        // Either of these says that it is volatile.
        if (flags & (TREAT_ANY_ID | TREAT_ANY_FORMAT))
            flags &= ~(unsigned)TREAT_VOLATILE;
        for (unsigned flag = TREAT_UNORDERED; flag <= TREAT_OPTIONAL; flag <<= 1) {
            if (flags & flag)
                add_rule(found, arena, expected, place, flag);
        }
    }
    return found;
}

static bool save_rules(const Expected *expected, uint64_t before, GError **error) {
    g_auto(Arena) arena = {0};
    const Script *script = expected->script;
    g_autoptr(GArray) found = find_rules(&arena, expected, before);
    // Nothing is known of the endpoints that a filter left out.
    if (expected->reference.recording->count + script->skipped == script->source_count)
        common_rules_merge(found, &expected->reference);
    g_autoptr(GArray) learnt = g_array_new(FALSE, FALSE, sizeof(LearntRule));
    for (guint i = 0; i < found->len; i++) {
        OperationRule *one = &g_array_index(found, OperationRule, i);
        if (!one->is_new)
            continue;
        one->rule.endpoint = hide_in_rule(&arena, script->redactor, one->rule.endpoint);
        g_array_append_val(learnt, one->rule);
    }
    g_array_sort(learnt, by_endpoint);
    const Rules *rules = expected->session->rules;
    if (!learnt_rules_save(rules, (const LearntRule *)learnt->data, learnt->len, error))
        return false;
    if (learnt->len)
        terminal_say("Learnt %u rule%s, added to %s", learnt->len, plural(learnt->len),
                     rules->path);
    else
        terminal_say("Learnt nothing new; %s is unchanged", rules->path);
    return true;
}

static Run *play(const CheckSession *session, Playing playing, ReplayTarget target,
                 GError **error) {
    g_autoptr(Host) host =
        target.config ? host_start(target.config, session->play.dir, &session->play.tls, error)
                      : NULL;
    if (target.config && !host)
        return NULL;
    playing.host = host;
    playing.address = host ? host->address : target.address;
    Run *run = player_play(&session->play, &playing, error);
    g_autofree char *ending = host ? host_output_ending(host, playing.recording, run) : NULL;
    if (ending)
        host_output_warn_of_run(&playing, run, ending, session->rules->max_decompressed);
    if (run)
        terminal_say("Replayed to %s; its traffic is kept in %s", run->host.name, playing.kept);
    g_free(playing.kept);
    return run;
}

Verdict *replay_run(CheckSession *session, Script *script, const ReplayTarget *targets,
                    size_t count, bool learn, GError **error) {
    g_autoptr(GPtrArray) scripts = g_ptr_array_new();
    g_ptr_array_add(scripts, script);
    if (!session_open(session, scripts, error))
        return NULL;
    g_autoptr(Verdict) carried = verdict_new("", "");
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    const Recording *recording = script->recordings->pdata[0];
    g_autoptr(GPtrArray) old = g_ptr_array_new();
    g_auto(Expected) expected = {0};
    g_autoptr(EarlyComparison) early = NULL;
    // Otherwise something is learnt from a whole run before any step can be compared.
    if (count == 1 && !learn) {
        expected_learn(&expected, session, script, recording, old, true, NULL);
        early = early_comparison_new(&expected, script);
    }
    for (size_t i = 0; i < count; i++) {
        Playing playing = {script, recording,
                           .substitutions = i + 1 == count ? carried->substitutions : NULL,
                           .arena = &carried->arena};
        // The work on one answer would add to the time that the next one took.
        if (early && !session->shows_times)
            playing.observer = early_comparison_observer(early);
        Run *run = play(session, playing, targets[i], error);
        if (!run) {
            host_output_hide_in_error(script->redactor, error);
            return NULL;
        }
        g_ptr_array_insert(runs, 0, run);
    }
    // Only playing needs it, and the verdict of a long recording needs the room.
    g_clear_pointer(&script->last_uses, last_uses_free);
    if (!early) {
        script_name_steps(script);
        g_ptr_array_add(old, runs->pdata[count - 1]);
        expected_learn(&expected, session, script, recording, old, count == 1, NULL);
    }
    Verdict *found = early ? early_comparison_finish(early, runs->pdata[0])
                           : expected_compare(&expected, runs->pdata[0], NULL);
    g_autoptr(Verdict) verdict = session_verdict(session, found->expected_name, found->actual_name);
    verdict_add(verdict, found);
    verdict_add(verdict, g_steal_pointer(&carried));
    expected_finish(&expected, verdict, runs);
    session_end_verdict(session, scripts, verdict);
    if (learn &&
        !save_rules(&expected,
                    first_wrong_status(count > 1 ? verdict->drift : verdict->differences), error))
        return NULL;
    return g_steal_pointer(&verdict);
}
