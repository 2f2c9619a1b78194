// The SOURCE argument and the rules, as every command that reads transactions takes them.
#pragma once

#include "cli/command.h"
#include "sanitise/source/source.h"

typedef struct {
    char *path;
    Rules *rules;
    Source *source;
} Input;

// `named` is a path, or the name of one of DIR's recordings; NULL means DIR's corpus. Clear the
// input whether or not this succeeds.
bool input_open(Input *input, const Invocation *invocation, const char *named, SourceMode mode,
                GError **error);

void input_clear(Input *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Input, input_clear)

// `named` if that is a file; else the path of DIR's capture of that name, if there is one.
char *input_resolve(const Invocation *invocation, const char *named);

// The path of DIR's corpus, for g_free; an error if there is none.
char *input_corpus(const Invocation *invocation, const Rules *rules, GError **error);
