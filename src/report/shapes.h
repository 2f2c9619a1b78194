// Finished Shapes, written for people and for programs. docs/shapes.md describes each form.
#pragma once

#include "analyse/schema/shapes.h"
#include "report/terminal/printer.h"

enum {
    SHAPES_SUMMARY_ROWS = 16 // with more endpoints, some share a row
};

// The text is the summary, which fits a screen, and then the details.
void shapes_print_summary(Printer *printer, const Shapes *shapes);
void shapes_print_details(Printer *printer, const Shapes *shapes);

// These are ASCII, and end with a newline.
void shapes_print_json(Printer *printer, const Shapes *shapes);
void shapes_append_json(GString *out, const Shapes *shapes); // on one line
