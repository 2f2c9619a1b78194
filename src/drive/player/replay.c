#include "drive/player/replay.h"

#include "analyse/compare/compare.h"
#include "core/base/terminal.h"
#include "drive/player/player.h"

static bool play_hosts(Replay *replay, const Script *script, const Supplied *supplied,
                       Redactor *redactor, const ReplayOptions *options, GError **error) {
    g_autoptr(Schedule) schedule = schedule_new(script);
    g_autoptr(Wanted) wanted = options->exact ? NULL : wanted_new(script);
    Performance performance = {.script = script,
                               .schedule = schedule,
                               .wanted = wanted,
                               .supplied = supplied,
                               .redactor = redactor,
                               .dir = options->dir,
                               .max_decompressed = options->rules->max_decompressed,
                               .timeout_ms = options->timeout_ms,
                               .speed = options->speed};
    for (size_t i = 0; i < options->host_count; i++) {
        g_autofree char *kept = NULL;
        replay->runs[i] = player_play(&performance, options->hosts[i], &kept, error);
        if (!replay->runs[i])
            return false;
        terminal_say("Replayed to %s; its traffic is kept in %s", options->hosts[i]->text, kept);
    }
    return true;
}

static bool save_rules(const Rules *rules, const GArray *learnt, GError **error) {
    if (!learnt_rules_save(rules, (const LearntRule *)learnt->data, learnt->len, error))
        return false;
    if (learnt->len)
        terminal_say("Learnt %u rule%s, added to %s", learnt->len, plural(learnt->len),
                     rules->path);
    else
        terminal_say("Learnt nothing new; %s is unchanged", rules->path);
    return true;
}

bool replay_run(Replay *replay, const Script *script, Redactor *redactor,
                const ReplayOptions *options, GError **error) {
    *replay = (Replay){0};
    g_autoptr(Supplied) supplied = supplied_new(script, options->secrets, redactor, error);
    if (!supplied || !play_hosts(replay, script, supplied, redactor, options, error))
        return false;
    Comparison comparison = {.steps = script->steps,
                             .count = script->count,
                             .reference =
                                 options->host_count > 1 || options->learn ? replay->runs[0] : NULL,
                             .subject = replay->runs[options->host_count - 1],
                             .rules = options->rules,
                             .redactor = redactor,
                             .supplied = supplied_values(supplied),
                             .from_corpus = script->from_corpus,
                             .keep_details = options->keep_details,
                             .strict = options->strict};
    g_autoptr(GArray) learnt = NULL;
    replay->verdict = compare_runs(&comparison, options->learn ? &learnt : NULL);
    return !learnt || save_rules(options->rules, learnt, error);
}

void replay_clear(Replay *replay) {
    g_clear_pointer(&replay->verdict, verdict_free);
    for (size_t i = 0; i < MAX_HOSTS; i++)
        g_clear_pointer(&replay->runs[i], run_free);
}
