// Writes a capture event by event, on the caller's thread and with the caller's times. It numbers
// the connections and keeps the stream offsets. The first failure to write is kept for
// capture_writer_finish, so the calls before it need no checks.
#pragma once

#include "wire/capture/file.h"

typedef struct CaptureWriter CaptureWriter;

CaptureWriter *capture_writer_create(const CaptureOptions *options, GError **error);

// One that writes nowhere.
CaptureWriter *capture_writer_discarding(void);

// The writer owns it. NULL for one that discards.
const char *capture_writer_path(const CaptureWriter *writer);

// Times are microseconds since the options' `start_us`; one before it is stored as 0.

// Returns the new connection's number, which the calls below take until it is closed.
uint64_t capture_write_open(CaptureWriter *writer, int64_t time_us,
                            const CaptureEndpoints *endpoints);
// Of any length: it becomes as many events as it needs.
void capture_write_data(CaptureWriter *writer, uint64_t connection, CaptureDirection direction,
                        int64_t time_us, Span data);
// `missing` may be CAPTURE_MISSING_UNKNOWN.
void capture_write_gap(CaptureWriter *writer, uint64_t connection, CaptureDirection direction,
                       int64_t time_us, uint64_t missing);
void capture_write_fin(CaptureWriter *writer, uint64_t connection, CaptureDirection direction,
                       int64_t time_us);
void capture_write_reset(CaptureWriter *writer, uint64_t connection, CaptureDirection direction,
                         int64_t time_us);
void capture_write_connect_failed(CaptureWriter *writer, uint64_t connection, int64_t time_us,
                                  const char *reason);
// With the server.
void capture_write_tls_failed(CaptureWriter *writer, uint64_t connection, int64_t time_us,
                              const char *reason);
// An anomaly for the message of `direction` that is in progress, or has just ended.
void capture_write_note(CaptureWriter *writer, uint64_t connection, CaptureDirection direction,
                        int64_t time_us, const char *kind, const char *detail);
// Lets readers forget the connection. One that is never closed was open at the capture's end.
void capture_write_close(CaptureWriter *writer, uint64_t connection, int64_t time_us);

// Lets readers see all that has been written.
void capture_writer_flush(CaptureWriter *writer);

// Whether a write has failed, for a caller that would rather stop early.
bool capture_writer_failed(const CaptureWriter *writer);

// Ends the capture and keeps it.
bool capture_writer_finish(CaptureWriter *writer, GError **error);

// Deletes the capture unless it was finished.
void capture_writer_free(CaptureWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CaptureWriter, capture_writer_free)
