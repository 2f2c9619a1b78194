// Finished Shapes, written for people and for programs. docs/shapes.md describes each form.
#pragma once

#include "shape/shapes.h"

void shapes_append_text(GString *out, const Shapes *shapes, bool colour);

// Both are ASCII, and end with a newline.
void shapes_append_json(GString *out, const Shapes *shapes);
void shapes_append_openapi(GString *out, const Shapes *shapes);
