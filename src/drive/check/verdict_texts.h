// The one list of a verdict's texts that hold traffic, for whatever takes secrets out of them.
#pragma once

#include "analyse/compare/verdict.h"

typedef enum {
    VERDICT_TEXT_PLAIN,
    VERDICT_TEXT_NOTE,   // a difference's note
    VERDICT_TEXT_ANSWER, // a body, which may be long
    VERDICT_TEXT_RULE,   // lines for the rules file
    VERDICT_TEXT_NAME    // a name that is no JSON Pointer, or advice that gives only names
} VerdictText;

typedef struct {
    // A difference's two values, before its other texts.
    void (*in_values)(Difference *difference, void *context);
    // Returns what takes the text's place. `difference` is NULL for a text that belongs to none.
    Span (*in_text)(Span text, VerdictText kind, const Difference *difference, void *context);
    void *context;
} VerdictEditor;

void verdict_edit_texts(Verdict *verdict, const VerdictEditor *editor);
