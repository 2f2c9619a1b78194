// What `explore` adds to a verdict's JSON.
#pragma once

#include "analyse/compare/exploration.h"
#include "core/json/writer.h"

// Members of the object of a difference, and of the verdict.
void discovery_write_json(JsonWriter *json, const Discovery *discovery);
void exploration_write_json(JsonWriter *json, const Exploration *exploration);
