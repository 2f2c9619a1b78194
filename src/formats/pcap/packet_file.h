// The frames of a pcap or pcapng file, and its filter.
#pragma once

#include "formats/pcap/frame.h"

#include <sys/types.h>

typedef struct PacketFile PacketFile;

// Whether a file that starts with these four bytes is pcap or pcapng.
bool packet_file_has_magic(Span start);

// Reads the regular file `fd` from its start, moving its offset. `label` is for messages.
// `filter`, a BPF expression or NULL, must outlive the result.
PacketFile *packet_file_open(int fd, const char *label, const char *filter, GError **error);

// False at the end, and at damage.
bool packet_file_next(PacketFile *file, Frame *frame);

// After the last frame: NULL, or what the damage at `*offset` is. The file owns the text.
const char *packet_file_damage(const PacketFile *file, off_t *offset);

// Whether the frame just read, or one joined from it, passes the filter. False with `error` set if
// the filter is not valid for its link type.
bool packet_file_chooses(PacketFile *file, const Frame *frame, GError **error);

// For a message.
const char *packet_file_link_name(int link);

void packet_file_free(PacketFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PacketFile, packet_file_free)
