// What `replay` and `check` both do with runs: learn from some, compare another, and make the
// verdict fit to show.
#pragma once

#include "analyse/compare/compare.h"
#include "drive/player/player.h"
#include "drive/player/replays_folder.h"

// What the user asked for, and what is made of it once.
typedef struct {
    const Rules *rules;
    PlayOptions play;
    char *const *secrets; // NAME=VALUE, ending with NULL; or NULL
    bool is_check;
    bool strict;
    bool keep_details;
    bool shows_times; // a report says how long answers took
    // Set by session_open:
    Arena arena;
    CompareRules *compare_rules;
    GArray *given; // of GivenSecret
    ReplaysFolder *replays;
} CheckSession;

// Reads the secrets that the user gives, and hands them to the scripts.
bool session_open(CheckSession *session, const GPtrArray *scripts, GError **error);
void session_clear(CheckSession *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CheckSession, session_clear)

// An empty verdict to add those of the recordings to, and the rules that none of them used.
Verdict *session_verdict(const CheckSession *session, const char *expected_name,
                         const char *actual_name);
void session_end_verdict(const CheckSession *session, const GPtrArray *scripts, Verdict *verdict);

// A recording's baseline, and the samples that it stands on. It must not be moved.
typedef struct {
    const CheckSession *session;
    const Script *script;
    Samples samples;
    Timeline *timeline;
    Reference reference;
    Baseline *baseline;
    const Run *old;      // the run that keeps closest to the recording; NULL without any
    Verdict *drift;      // likewise
    const Run *searched; // a run whose secrets the redactor has learnt already; may be NULL
} Expected;

// The expected side is that run of `old`, unless `is_recording` or there is none. The runs are
// borrowed, and `baseline`, if given, is taken over in place of learning one.
void expected_learn(Expected *expected, const CheckSession *session, const Script *script,
                    const Recording *recording, const GPtrArray *old, bool is_recording,
                    Baseline *baseline);
void expected_clear(Expected *expected);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Expected, expected_clear)

// `roles` may be NULL.
CompareOptions expected_options(const Expected *expected, const StepRole *roles);
Verdict *expected_compare(const Expected *expected, const Run *run, const StepRole *roles);

// Teaches the redactor the secrets of these runs, and of the samples whose values may be shown.
void expected_learn_secrets(const Expected *expected, const GPtrArray *runs);

// Adds the drift and its likely cause, and takes every secret out. `runs` are all whose values the
// verdict may hold, the first being the one that it is about.
void expected_finish(Expected *expected, Verdict *verdict, const GPtrArray *runs);
