// Where things are under --dir. Each function returns a path for g_free, and creates nothing.
#pragma once

#include <glib.h>

#define LAYOUT_DEFAULT_DIR "captures"
#define LAYOUT_CAPTURE_SUFFIX ".ofcap"
#define LAYOUT_CORPUS_SUFFIX ".jsonl"

static inline char *layout_raw(const char *dir) {
    return g_build_filename(dir, "raw", NULL);
}

static inline char *layout_replays(const char *dir) {
    return g_build_filename(dir, "raw", "replays", NULL);
}

static inline char *layout_replaced(const char *dir) {
    return g_build_filename(dir, "raw", "replaced", NULL);
}

static inline char *layout_hosts(const char *dir) {
    return g_build_filename(dir, "raw", "hosts", NULL);
}

static inline char *layout_tls(const char *dir) {
    return g_build_filename(dir, "raw", "tls", NULL);
}

static inline char *layout_kept_runs(const char *dir) {
    return g_build_filename(dir, "raw", "baseline", NULL);
}

static inline char *layout_explored(const char *dir) {
    return g_build_filename(dir, "raw", "explore", NULL);
}

static inline char *layout_sanitized(const char *dir) {
    return g_build_filename(dir, "sanitized", NULL);
}

static inline char *layout_split_corpus(const char *dir, const char *recording) {
    g_autofree char *file = g_strconcat(recording, LAYOUT_CORPUS_SUFFIX, NULL);
    return g_build_filename(dir, "sanitized", file, NULL);
}

// The corpus that is not split. To read whichever there is, use corpus_locate.
static inline char *layout_corpus(const char *dir) {
    return layout_split_corpus(dir, "transactions");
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
