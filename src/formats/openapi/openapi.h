// Finished Shapes as an OpenAPI document.
#pragma once

#include "analyse/schema/shapes.h"
#include "core/base/output.h"

// It is ASCII, and ends with a newline. `error` may not be NULL.
void openapi_write(Output *output, const Shapes *shapes, GError **error);
