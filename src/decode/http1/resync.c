#include "decode/http1/resync.h"

#include "decode/http1/syntax.h"

enum {
    MOST_HELD = 64 * 1024
};

typedef struct {
    size_t offset;
    ReadPart part;
} ReadStart;

// The index of the read that holds the byte at `offset`.
static guint mark_index(const Resync *resync, size_t offset) {
    guint low = 0;
    for (guint high = resync->marks->len; high - low > 1;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(resync->marks, ReadStart, middle).offset <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static ReadPart part_at(const Resync *resync, size_t offset) {
    ReadStart mark = g_array_index(resync->marks, ReadStart, mark_index(resync, offset));
    return (ReadPart){mark.part.event, mark.part.at_start && mark.offset == offset};
}

static void forget(Resync *resync, size_t count) {
    ReadStart first = {0, part_at(resync, count)};
    g_array_remove_range(resync->marks, 0, mark_index(resync, count));
    for (guint i = 1; i < resync->marks->len; i++)
        g_array_index(resync->marks, ReadStart, i).offset -= count;
    g_array_index(resync->marks, ReadStart, 0) = first;
    g_string_erase(resync->held, 0, (gssize)count);
    resync->passed += count;
    resync->line_start -= MIN(resync->line_start, count);
    resync->has_candidate = false;
}

// Where the line's last three words are a request line, or SPAN_NOT_FOUND.
static size_t find_request(const Resync *resync, ResyncTarget target) {
    Span text = line_text(span_from(span_of_buffer(resync->held), resync->line_start));
    size_t version_len = sizeof " HTTP/1.1" - 1;
    if (text.len < version_len || text.ptr[text.len - version_len] != ' ' ||
        !version_is_http1(span_from(text, text.len - version_len + 1)))
        return SPAN_NOT_FOUND;
    const char *space = memrchr(text.ptr, ' ', text.len - version_len);
    size_t end = space ? (size_t)(space - text.ptr) : 0;
    size_t start = end;
    while (start && g_ascii_isupper(text.ptr[start - 1]))
        start--;
    size_t known = known_method_suffix(span_slice(text, start, end));
    // A gap may have taken the method's first letters, and stray bytes may have added some.
    bool may_be_cut = target.after_gap && resync->passed + resync->line_start + start == 0;
    if (start == end || (may_be_cut && !known))
        return SPAN_NOT_FOUND;
    size_t offset =
        resync->line_start + (known && (start || target.after_gap) ? end - known : start);
    return !target.after_gap || part_at(resync, offset).at_start ? offset : SPAN_NOT_FOUND;
}

// The status line that begins a read if there is one, else the line's last, or SPAN_NOT_FOUND.
static size_t find_status(const Resync *resync, ResyncTarget target) {
    Span held = span_of_buffer(resync->held);
    size_t best = SPAN_NOT_FOUND;
    bool best_begins_read = false;
    for (size_t at = resync->line_start;; at++) {
        size_t distance = span_find(span_from(held, at), SPAN("HTTP/1."));
        if (distance == SPAN_NOT_FOUND)
            return best;
        at += distance;
        ReadPart part = part_at(resync, at);
        if (begins_with_strict_status(span_from(held, at)) &&
            part.event.number >= target.not_before &&
            (part.at_start || !(target.after_gap || best_begins_read))) {
            best = at;
            best_begins_read = part.at_start;
        }
    }
}

static size_t find_response(Resync *resync, ResyncTarget target) {
    Span line = span_from(span_of_buffer(resync->held), resync->line_start);
    if (resync->has_candidate && line_text(line).len == 0)
        return resync->candidate;
    size_t offset = find_status(resync, target);
    if (offset != SPAN_NOT_FOUND && part_at(resync, offset).at_start)
        return offset;
    if (!resync->has_candidate || !field_line_is_regular(line)) {
        resync->has_candidate = offset != SPAN_NOT_FOUND;
        resync->candidate = offset;
    }
    return SPAN_NOT_FOUND;
}

static void hold(Resync *resync, Span piece, ReadPart part) {
    if (!resync->held) {
        resync->held = g_string_new(NULL);
        resync->marks = g_array_new(FALSE, FALSE, sizeof(ReadStart));
    }
    if (resync->held->len > MOST_HELD)
        forget(resync, resync->held->len - MOST_HELD / 2);
    ReadStart mark = {resync->held->len, part};
    g_array_append_val(resync->marks, mark);
    span_append(resync->held, piece);
}

bool resync_feed(Resync *resync, ResyncTarget target, Span *bytes, ReadPart part,
                 ResyncResult *found) {
    for (; bytes->len; part.at_start = false) {
        Span piece = take_line(bytes);
        hold(resync, piece, part);
        if (!line_is_whole(piece))
            break;
        size_t offset = target.from == HTTP_CLIENT ? find_request(resync, target)
                                                   : find_response(resync, target);
        if (offset != SPAN_NOT_FOUND) {
            *found = (ResyncResult){resync->passed + offset,
                                    span_from(span_of_buffer(resync->held), offset),
                                    part_at(resync, offset)};
            return true;
        }
        if (!resync->has_candidate) {
            resync->passed += resync->held->len;
            g_string_truncate(resync->held, 0);
            g_array_set_size(resync->marks, 0);
        }
        resync->line_start = resync->held->len;
    }
    return false;
}

uint64_t resync_reset(Resync *resync) {
    if (!resync->held)
        return 0;
    uint64_t fed = resync->passed + resync->held->len;
    g_string_free(resync->held, TRUE);
    g_array_free(resync->marks, TRUE);
    *resync = (Resync){0};
    return fed;
}
