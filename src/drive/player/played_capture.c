#include "drive/player/played_capture.h"

bool played_capture_create(PlayedCapture *capture, const char *dir, const char *name,
                           const char *host, GError **error) {
    *capture = (PlayedCapture){NULL, g_get_real_time(), g_get_monotonic_time()};
    g_autoptr(GDateTime) now =
        g_date_time_new_from_unix_utc(capture->wall_start_us / G_USEC_PER_SEC);
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
    g_autofree char *suggestion = g_strdup_printf("%s-%s", time, host);
    capture->writer = capture_writer_create(&(CaptureOptions){.dir = dir,
                                                              .replay = !name,
                                                              .name = name,
                                                              .suggestion = suggestion,
                                                              .start_us = capture->wall_start_us},
                                            error);
    return capture->writer != NULL;
}
