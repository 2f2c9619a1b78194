// libpcap refuses a pcapng file whose interfaces differ in link type or snap length, which is what
// Wireshark writes when it listens on several. This shows it a file in which they are all alike,
// and remembers what they really were.
#pragma once

#include <stdio.h>

typedef struct PcapngView PcapngView;

// Takes over `file`, which stands at its start. Closing the result closes it and frees `*view`.
// NULL with errno set.
FILE *pcapng_view_open(FILE *file, PcapngView **view);

// The DLT_ number of the packet that libpcap read last.
int pcapng_view_link(const PcapngView *view);

// Where the block that libpcap read last begins in the file.
off_t pcapng_view_block_offset(const PcapngView *view);
