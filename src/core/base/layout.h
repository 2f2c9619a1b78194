// Where things are under --dir. Each function returns a path for g_free, and creates nothing.
#pragma once

#include <glib.h>

#define LAYOUT_DEFAULT_DIR "captures"
#define LAYOUT_CAPTURE_SUFFIX ".ofcap"

static inline char *layout_raw(const char *dir) {
    return g_build_filename(dir, "raw", NULL);
}

static inline char *layout_replays(const char *dir) {
    return g_build_filename(dir, "raw", "replays", NULL);
}

static inline char *layout_hosts(const char *dir) {
    return g_build_filename(dir, "raw", "hosts", NULL);
}

static inline char *layout_kept_runs(const char *dir) {
    return g_build_filename(dir, "raw", "baseline", NULL);
}

static inline char *layout_corpus(const char *dir) {
    return g_build_filename(dir, "sanitized", "transactions.jsonl", NULL);
}

static inline char *layout_secrets(const char *dir) {
    return g_build_filename(dir, "secrets.env", NULL);
}

static inline char *layout_baseline(const char *dir) {
    return g_build_filename(dir, "baseline.json", NULL);
}

static inline char *layout_accepted(const char *dir) {
    return g_build_filename(dir, "accepted.ini", NULL);
}

static inline char *layout_rules(const char *dir) {
    return g_build_filename(dir, "ofcap.ini", NULL);
}
