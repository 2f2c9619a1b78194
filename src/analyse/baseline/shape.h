// What the items of a list have in common, where its length varies and no item stands for another.
#pragma once

#include "decode/document/document.h"
#include "decode/time/notation.h"

typedef struct Shape {
    Span name;      // of a member; absent for a list's items and a map's entries
    unsigned kinds; // a bit for each NodeKind that was seen
    bool is_optional;
    bool is_uuid;      // every one was
    bool was_uuid;     // some were
    Notation notation; // that every one had
    bool is_open;      // it has too many members to keep
    uint64_t count;    // the number of the last object that had this member
    uint64_t objects;  // that were seen here
    struct Shape *first;
    struct Shape *next;
} Shape;

// Widens the shape to take in `node`.
void shape_add(Arena *arena, Shape *shape, const Node *node);

// The shape that a child of such a node has; NULL if none was seen.
Shape *shape_of_child(const Shape *shape, const Node *child);

// Such as "number or null".
Span shape_describe_kinds(Arena *arena, unsigned kinds);
unsigned shape_read_kinds(Span text);
