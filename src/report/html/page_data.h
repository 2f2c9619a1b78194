// JSON as the text of a script element.
#pragma once

#include "core/base/span.h"

// Only `<` can end the element or change how it is read. Nothing else is escaped, so that grep
// finds in the page what it would find in the corpus.
void page_append_data(GString *out, Span json);
