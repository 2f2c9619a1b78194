// Reads pcapng. libpcap refuses a file whose interfaces differ in link type or snap length, or
// whose sections differ in byte order, and Wireshark and `cat` make such files.
//
// A file is a run of blocks: type, length, body, and the length again. A section's first block
// gives the byte order of all its numbers, and its interfaces are numbered from 0 as they are
// described.
#pragma once

#include "formats/pcap/frame.h"

#include <stdio.h>

typedef struct PcapngReader PcapngReader;

// Takes over `file`, which stands at its start, and reads the first block. Ask for damage next.
PcapngReader *pcapng_reader_new(FILE *file);

// False at the end, and at damage.
bool pcapng_reader_next(PcapngReader *reader, Frame *frame);

// Whether the section in hand was written in another byte order than this machine's.
bool pcapng_reader_is_swapped(const PcapngReader *reader);

// NULL, or what is wrong with the block at `*offset`.
const char *pcapng_reader_damage(const PcapngReader *reader, off_t *offset);

void pcapng_reader_free(PcapngReader *reader);
