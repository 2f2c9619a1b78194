// A state link as a sentence, which every form of shapes gives.
#pragma once

#include "analyse/schema/model.h"

// Appends "POST /ut/auth gives /sid, which 11 endpoints send as X-UT-SID", not escaped. With a
// `use`, it speaks of that endpoint alone.
void link_append_sentence(GString *out, const Link *link, const LinkUse *use);
