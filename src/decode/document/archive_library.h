// libarchive, loaded when the first archive is met. Linked in, it would bring libxml2 and ICU into
// every command: 37 MiB of address space, without which ofcap could not even start.
#pragma once

#include <archive.h>
#include <archive_entry.h>

#define FOR_EACH_ARCHIVE_FUNCTION(X)                                                               \
    X(entry_filetype)                                                                              \
    X(entry_hardlink)                                                                              \
    X(entry_pathname)                                                                              \
    X(entry_symlink)                                                                               \
    X(filter_bytes)                                                                                \
    X(filter_code)                                                                                 \
    X(format)                                                                                      \
    X(read_append_filter)                                                                          \
    X(read_data)                                                                                   \
    X(read_free)                                                                                   \
    X(read_new)                                                                                    \
    X(read_next_header)                                                                            \
    X(read_open_memory)                                                                            \
    X(read_support_format_raw)                                                                     \
    X(read_support_format_tar)                                                                     \
    X(read_support_format_zip)

#define ARCHIVE_MEMBER(name) typeof(archive_##name) *(name);
typedef struct {
    FOR_EACH_ARCHIVE_FUNCTION(ARCHIVE_MEMBER)
} ArchiveLibrary;

// Ends the program if it cannot be loaded, since an archive would then pass for a broken one.
const ArchiveLibrary *libarchive(void);
