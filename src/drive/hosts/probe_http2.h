// A probe's one GET in HTTP/2, with no I/O; private to probe.c.
#pragma once

#include "core/base/span.h"

typedef struct Http2Probe Http2Probe;

Http2Probe *http2_probe_new(const char *scheme, const char *authority, const char *path);
void http2_probe_free(Http2Probe *probe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Http2Probe, http2_probe_free)

// Replaces the bytes that were received with those to send. False if no more are expected.
bool http2_probe_reply(Http2Probe *probe, GString *bytes);

// That of the final response, or 0.
int http2_probe_status(const Http2Probe *probe);
