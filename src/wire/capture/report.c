// What a reader's health means, in the user's words.
#include "core/base/terminal.h"
#include "wire/capture/reader.h"

#include <inttypes.h>

bool capture_reader_report(const CaptureReader *reader) {
    CaptureHealth health = capture_reader_health(reader);
    const char *path = capture_reader_path(reader);
    bool explained = health.damaged_places || health.dropped || health.missing_part;

    if (health.damaged_places)
        terminal_warn("%s is damaged at byte %" PRIu64 ": skipped %" PRIu64 " byte%s in %" PRIu64
                      " place%s, and read the rest",
                      health.first_damaged_path, health.first_damaged_offset, health.damaged_bytes,
                      plural(health.damaged_bytes), health.damaged_places,
                      plural(health.damaged_places));
    if (health.dropped)
        terminal_warn("%s has a gap: data was lost while recording, because the disk was full, "
                      "failing or stalled",
                      path);
    if (health.missing_part)
        terminal_warn("%s was rotated, and a part of it is missing or has lost its header (first: "
                      "part %" PRIu32 "); that part's data is lost",
                      path, health.missing_part);
    if (health.missing_events && !explained)
        terminal_warn("%s has a gap: %" PRIu64 " event%s lost", path, health.missing_events,
                      plural(health.missing_events));

    if (health.growing)
        terminal_warn("%s is still being recorded; read what it holds so far", path);
    else if (!health.ended && !explained)
        terminal_warn("%s was cut off before its end, as by a kill; read what it holds", path);
    return explained || health.missing_events;
}
