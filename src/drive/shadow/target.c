#include "drive/shadow/target.h"

#include "core/base/terminal.h"
#include "wire/net/moving.h"

#include <sys/stat.h>

enum {
    RANK_SAME = RANK_FORGOTTEN + 1,
    RANK_OWN,
    RANK_SECRET,
    RANK_SENT
};

bool target_open(ShadowTarget *target, CheckSession *session, ReplayTarget given, uint64_t rotate,
                 GError **error) {
    *target = (ShadowTarget){session, .memory = host_memory_new(), .rotate = rotate};
    if (given.config &&
        !(target->host = host_start(given.config, session->play.dir, &session->play.tls, error)))
        return false;
    target->address = target->host ? target->host->address : given.address;
    target->name = given.config ? given.config->name : given.address->shown;
    return true;
}

bool address_is_at(const Address *address, Span recorded) {
    g_autofree char *text = recorded.len ? g_strndup(recorded.ptr, recorded.len) : NULL;
    g_autoptr(Address) other = text ? address_parse("", text, ADDRESS_TO_LISTEN, NULL) : NULL;
    return other && other->port == address->port && address_resolve(other, NULL) &&
           address_leads_to(address, other->resolved);
}

void target_note_recorded(ShadowTarget *target, const Transaction *recorded) {
    g_free(target->recorder);
    g_free(target->recorded_server);
    target->recorder = span_dup(recorded->listen);
    target->recorded_server = span_dup(recorded->upstream);
}

// Nothing can be played meanwhile, so the lookup may block.
void target_look_up_again(ShadowTarget *target) {
    if (!target->address->has_name)
        return;
    g_autoptr(Address) found = address_copy_unresolved(target->address);
    (void)address_resolve(found, NULL);
    bool is_recorded = target->recorder && (address_is_at(found, *target->recorder) ||
                                            address_is_at(found, *target->recorded_server));
    g_autofree char *warning = address_move(target->address, found, is_recorded);
    if (warning)
        terminal_warn("%s", warning);
}

// A full disk costs the host's capture, and the shadow goes on.
static void end_capture(void *item) {
    g_autoptr(CaptureWriter) writer = ((PlayedCapture *)item)->writer;
    g_autoptr(GError) error = NULL;
    if (!capture_writer_finish(writer, &error))
        terminal_warn("a host's traffic is not kept: %s", error->message);
}

void target_return_capture(PlayedCapture *capture) {
    capture_writer_flush(capture->writer);
    g_rc_box_release_full(capture, end_capture);
}

void target_close(ShadowTarget *target) {
    g_clear_pointer(&target->capture, target_return_capture);
    g_clear_pointer(&target->host, host_stop);
    host_memory_clear(&target->memory);
    g_clear_pointer(&target->recorder, g_free);
    g_clear_pointer(&target->recorded_server, g_free);
}

static bool is_full(const ShadowTarget *target) {
    struct stat status;
    return stat(capture_writer_path(target->capture->writer), &status) != 0 ||
           (uint64_t)status.st_size >= target->rotate;
}

// The folder spares all that was written since it was opened, so it is opened anew.
static bool prune(CheckSession *session, GError **error) {
    g_clear_pointer(&session->replays, replays_folder_close);
    session->replays = replays_folder_open(session->play.dir, error);
    return session->replays != NULL;
}

PlayedCapture *target_borrow_capture(ShadowTarget *target, GError **error) {
    bool is_first = !target->capture;
    if (!is_first && !is_full(target))
        return g_rc_box_acquire(target->capture);
    g_clear_pointer(&target->capture, target_return_capture);
    PlayedCapture capture;
    if ((!is_first && !prune(target->session, error)) ||
        !played_capture_create(&capture, target->session->play.dir, NULL,
                               target->host ? target->name : target->address->text, error))
        return NULL;
    if (is_first)
        terminal_say("The traffic with %s is kept in %s", target->name,
                     capture_writer_path(capture.writer));
    target->capture = g_rc_box_dup(sizeof capture, &capture);
    return g_rc_box_acquire(target->capture);
}

static uint8_t rank_of(const Variable *variable, void *redactor) {
    if (!variable->own.ptr || span_equal(variable->own, variable->value))
        return RANK_SAME;
    return variable->is_sent                           ? RANK_SENT
           : redactor_knows(redactor, variable->value) ? RANK_SECRET
                                                       : RANK_OWN;
}

void target_trim(ShadowTarget *target, const Redactor *redactor, size_t most) {
    if (bindings_grow_older(target->memory.bindings, most))
        bindings_trim(target->memory.bindings, most, rank_of, (void *)redactor);
    jar_trim(target->memory.jar, most);
}
