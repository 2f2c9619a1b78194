// Joins the fragments of IP packets into frames. No I/O.
//
// Where a fragment is missing, or two disagree, nothing is joined, and TCP then finds a gap.
#pragma once

#include "formats/pcap/frame.h"

typedef struct Fragments Fragments;

typedef enum {
    JOINED_NOTHING,
    JOINED_START, // a first fragment by itself, which is of use even if the others never come
    JOINED_WHOLE
} Joined;

Fragments *fragments_new(void);

// Takes a frame that decodes as PACKET_FRAGMENT. Unless nothing is joined, `frame` then becomes one
// that is no fragment, and is valid until the next call.
Joined fragments_add(Fragments *fragments, Frame *frame);

// How many have been added that are of no use so far.
uint64_t fragments_unused(const Fragments *fragments);

void fragments_free(Fragments *fragments);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fragments, fragments_free)
