// The files of page/, which the build puts into the program. The markup has the slots
// {{script-hash}}, {{style-hash}}, {{style}}, {{data}} and {{script}}, in that order.
#pragma once

#include "core/base/span.h"

extern const Span page_markup;
extern const Span page_style;
extern const Span page_script;
extern const Span page_style_sha256;
extern const Span page_script_sha256;
