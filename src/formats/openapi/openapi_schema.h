// Shapes as the JSON Schema of OpenAPI 3.1.
#pragma once

#include "analyse/schema/message_shape.h"
#include "core/json/writer.h"

// The schema of a header, a parameter or a cookie, as the member "schema".
void openapi_write_parameter_schema(JsonWriter *json, const Property *property, bool as_array);

// The member "content", if there is a body. `title` names the types that are generated from it.
void openapi_write_content(JsonWriter *json, const MessageShape *shape, const char *title);

// The member "description", saying how often the property was seen.
void openapi_write_evidence(JsonWriter *json, const Property *property, const Schema *parent);
