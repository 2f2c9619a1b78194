#include "cli/overwrite.h"

#include "core/base/error.h"
#include "sanitise/corpus/files.h"
#include "wire/capture/catalog.h"

#include <sys/stat.h>

bool output_spares_evidence(const char *output, const char *source, GError **error) {
    struct stat target;
    struct stat origin;
    if (!output || g_str_equal(output, "-") || stat(output, &target) != 0 ||
        !S_ISREG(target.st_mode))
        return true;
    g_autoptr(GPtrArray) files = corpus_files(source);
    bool is_source = false;
    for (guint i = 0; i < files->len; i++)
        is_source |= stat(files->pdata[i], &origin) == 0 && origin.st_dev == target.st_dev &&
                     origin.st_ino == target.st_ino;
    if (is_source || capture_is_capture(output))
        return fail_with(error, "writing %s would overwrite %s; name another file", output,
                         is_source ? "the source" : "a capture");
    return true;
}
