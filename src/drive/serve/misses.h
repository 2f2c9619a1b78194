// Says what did not match and why, and at the end what was never asked.
#pragma once

#include "drive/serve/choice.h"

typedef struct Misses Misses;

Misses *misses_new(const Served *served, const Clients *clients);
void misses_free(Misses *misses);

// For what is shown next. A client's own secrets are known only by where they stand: in an earlier
// request, or where `nearest`, which may be NULL, has one.
void misses_hide_secrets(Misses *misses, const ServedClient *client, const RequestValues *live,
                         const ServedStep *nearest);

// The method and the target without their secrets, in `arena`.
Span misses_show_request(const Misses *misses, Arena *arena, const Message *request);

// These say it on the terminal, count it, and give the text for the client, in `arena`. `what` is
// such as "request" or "message"; the nearest's step may be NULL.
Span misses_add(Misses *misses, Arena *arena, const Message *request, const char *what,
                const Choice *nearest);
Span misses_add_withheld(Misses *misses, Arena *arena, const Message *request,
                         const ServedStep *step);

uint64_t misses_count(const Misses *misses);
void misses_sum_up(const Misses *misses);
