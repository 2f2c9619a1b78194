// What may vary in live traffic, by operation and place: as baseline.json says, or as the first of
// two hosts has shown so far.
#pragma once

#include "drive/check/session.h"

typedef struct Noise Noise;

Noise *noise_new(void);
void noise_free(Noise *noise);

// Reads DIR's baseline, if there is one. `operations` learns the routes of its recordings.
bool noise_read_baseline(Noise *noise, const CheckSession *session, Operations *operations,
                         GError **error);

// Adds what the baseline of one round says, which then has all that is known until it is given
// back.
void noise_apply(Noise *noise, const Recording *recording, Baseline *baseline);
void noise_take_back(Noise *noise, Baseline *baseline);

// Noise with few values may not show on the first host until later. So a difference becomes
// unstable if that host has varied in its place as often as it was seen there.
void noise_mark_unstable(const Noise *noise, Verdict *verdict);
