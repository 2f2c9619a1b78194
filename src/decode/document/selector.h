// CSS selectors, for `ignore = css(.captcha)`: tags, *, #id, .class, [name], [name=value] with ^=,
// $=, *= and ~=, the descendant and child combinators, and commas.
#pragma once

#include "decode/document/document.h"

typedef struct Selector Selector;

// It lives in `arena`. NULL, with an error that names the part that cannot be read.
Selector *selector_parse(Arena *arena, Span text, GError **error);

// False for anything but an HTML element.
bool selector_matches(const Selector *selector, const Node *node);
