// The files of a corpus. It is one file, or a folder with NAME.jsonl for each recording.
#pragma once

#include "core/base/span.h"

// The path of DIR's corpus, for g_free: the folder if the corpus is split, else the one file, which
// need not exist. `wants_split` is the rule, which the files may not follow yet.
char *corpus_locate(const char *dir, bool wants_split);

// The .jsonl files of a folder, oldest recording first; any other path by itself. The array owns
// them.
GPtrArray *corpus_files(const char *path);

// Whether the file is NAME.jsonl.
bool corpus_file_is_named(const char *path, Span name);

// Fails for a pipe, which would seem empty the second time.
bool corpus_can_be_read_again(const char *file, GError **error);
