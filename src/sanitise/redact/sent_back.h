// Learns the credentials that issued.h tells by how they travel. To spare remembering every random
// word that a server says, one pass notes the few that clients send in headers, and a second
// follows just those.
#pragma once

#include "sanitise/redact/finder.h"
#include "sanitise/redact/logins.h"
#include "sanitise/redact/secrets.h"

typedef struct SentBack SentBack;

// What it finds is taught to the three, which must outlive it.
SentBack *sent_back_new(Finder *finder, Secrets *secrets, Logins *logins);
void sent_back_free(SentBack *sent_back);

// The first pass: give it each field in which no secret was found.
void sent_back_suspect(SentBack *sent_back, const Field *field);
bool sent_back_has_suspects(const SentBack *sent_back);

// The second: give it every field.
void sent_back_follow(SentBack *sent_back, const Field *field);

// As secrets_trim.
void sent_back_trim(SentBack *sent_back, size_t most);
