// Sums up the verdicts of a shadow's rounds in one of bounded size. It lists the first
// transactions, the first few of each cause, and the first of each operation and outcome. The rest
// are counted.
#pragma once

#include "analyse/compare/verdict.h"

typedef struct Tally Tally;

// Takes over the empty verdict.
Tally *tally_new(Verdict *verdict);
void tally_free(Tally *tally);

// The failure that one would follow from which lacked a value of that transaction; 0 for none.
uint64_t tally_root_failure(const Tally *tally, uint64_t index);

// Takes over `part`, whose secrets are hidden.
void tally_add(Tally *tally, Verdict *part);

// The caller owns it, and adds no more.
Verdict *tally_finish(Tally *tally);
