#include "cli/size.h"

#include "core/base/error.h"
#include "wire/capture/file.h"

bool read_rotate_size(const char *text, uint64_t *size, GError **error) {
    static const char *const endings[] = {"", "b", "ib", NULL};
    static const char units[] = "kmgt";
    static const double largest = 1e18;
    char *end;
    double number = g_ascii_strtod(text, &end);
    g_autofree char *lowered = g_ascii_strdown(end, -1);
    const char *unit = g_strchug(lowered);
    if (byte_in(*unit, units)) {
        number *= (double)(UINT64_C(1024) << 10 * (strchr(units, *unit) - units));
        unit++;
    }
    if (!g_ascii_isdigit(*text) || !g_strv_contains(endings, unit) || number > largest ||
        number < CAPTURE_ROTATE_MIN)
        return fail_with(error, "bad size '%s' for --rotate: write 1K or more, such as 500M or 2G",
                         text);
    *size = (uint64_t)number;
    return true;
}
