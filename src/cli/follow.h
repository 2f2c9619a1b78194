// The flags of a shadow, and `replay --follow` itself.
#pragma once

#include "cli/verdict.h"
#include "drive/shadow/shadow.h"

typedef struct {
    char *sample, *remember, *rotate;
    gboolean reads_only;
} ShadowFlags;

extern ShadowFlags shadow_flags;

// Those that `record` takes too.
// clang-format off
#define SHADOW_OPTIONS \
    {"sample", 0, 0, G_OPTION_ARG_FILENAME, &shadow_flags.sample, \
     "Shadow only this share of the clients, such as 0.1 or 10%", "SHARE"}, \
    {"reads-only", 0, 0, G_OPTION_ARG_NONE, &shadow_flags.reads_only, \
     "Shadow only GET, HEAD and OPTIONS, and no WebSocket", NULL}
// clang-format on

// Refuses them unless `is_shadowing`. `needed` is the flag that they go with.
bool shadow_flags_read(ShadowOptions *options, bool is_shadowing, const char *needed,
                       GError **error);

// `options` has those flags, the targets and a filter. Returns the exit status.
int follow_run(const Invocation *invocation, CheckSession *session, ShadowOptions options,
               GError **error);
