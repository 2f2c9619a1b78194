// What a player has learnt of one host, kept for the next where traffic is played piece by piece.
#pragma once

#include "drive/player/channel.h"
#include "drive/player/jar.h"

typedef struct {
    Bindings *bindings;
    Jar *jar;
    GHashTable *hanging; // by operation: the second at which it last used up the whole timeout
    Channels channels;   // only what it knows of the host's versions and closes
    unsigned timeouts;   // one after another
    bool never_gives_up; // on the host, however many those are
    bool was_reached;
    bool was_answered;
} HostMemory;

static inline HostMemory host_memory_new(void) {
    return (HostMemory){bindings_new(), .jar = jar_new(), .hanging = g_hash_table_new(NULL, NULL)};
}

static inline void host_memory_clear(HostMemory *memory) {
    g_clear_pointer(&memory->bindings, bindings_free);
    g_clear_pointer(&memory->jar, jar_free);
    g_clear_pointer(&memory->hanging, g_hash_table_unref);
}
