// Finds random words that the text before them announces as secrets: the path of a link, or a
// secret name that forms no pair with them, as in "Your token is <code>…" or ["--api-key", "…"].
#pragma once

#include "sanitise/redact/holders.h"
#include "sanitise/redact/names.h"

// `ids` is as in links.h.
void announced_search(Names *names, GHashTable *ids, const Field *field, HolderVisitor visit,
                      void *context);
