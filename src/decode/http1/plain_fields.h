// The quick way to read header lines, for the usual head: all there at once, and with nothing that
// fields_parse would note.
#pragma once

#include "core/message/message.h"

enum {
    MOST_PLAIN_FIELDS = 64
};

typedef struct {
    Header items[MOST_PLAIN_FIELDS];
    size_t count;
} PlainFields;

// Gives the start of `bytes` up to and including the empty line, and its fields as fields_parse
// would. Absent unless each line is `Name: value` and CRLF, with no other byte as low as a CR.
Span plain_fields_parse(Span bytes, PlainFields *fields);
