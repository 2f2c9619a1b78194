// A baseline's parts as JSON, one statement to a line. docs/baseline-format.md has the fields.
#pragma once

#include "analyse/baseline/baseline.h"
#include "core/json/json.h"
#include "core/json/writer.h"

// Each writes the items of an array that the caller has opened.
void step_baseline_write(JsonWriter *json, const StepBaseline *step);
void shared_write(JsonWriter *json, const SharedPlace *place);

// These take the array, which must outlive the step. False if it is not as it was written.
bool step_baseline_read(StepBaseline *step, const JsonNode *statements);
bool shared_read(SharedPlaces *shared, const JsonNode *places);

void baseline_put(Baseline *baseline, size_t position, const StepBaseline *step);

// `step` must be empty.
void baseline_get(const Baseline *baseline, size_t position, StepBaseline *step);
