#include "decode/http1/hunter.h"

#include "decode/http1/syntax.h"

enum {
    MOST_HELD = 64 * 1024
};

typedef struct {
    size_t offset;
    ReadPart part;
} Mark;

// The index of the read that holds the byte at `offset`.
static guint mark_index(const Hunter *hunter, size_t offset) {
    guint low = 0;
    for (guint high = hunter->marks->len; high - low > 1;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(hunter->marks, Mark, middle).offset <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static ReadPart part_at(const Hunter *hunter, size_t offset) {
    Mark mark = g_array_index(hunter->marks, Mark, mark_index(hunter, offset));
    return (ReadPart){mark.part.event, mark.part.at_start && mark.offset == offset};
}

static void forget(Hunter *hunter, size_t count) {
    Mark first = {0, part_at(hunter, count)};
    g_array_remove_range(hunter->marks, 0, mark_index(hunter, count));
    for (guint i = 1; i < hunter->marks->len; i++)
        g_array_index(hunter->marks, Mark, i).offset -= count;
    g_array_index(hunter->marks, Mark, 0) = first;
    g_string_erase(hunter->held, 0, (gssize)count);
    hunter->passed += count;
    hunter->line_start -= MIN(hunter->line_start, count);
    hunter->has_candidate = false;
}

// Where the line's last three words are a request line, or SPAN_NOT_FOUND.
static size_t find_request(const Hunter *hunter, Quarry quarry) {
    Span text = line_text(span_from(span_of_buffer(hunter->held), hunter->line_start));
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
    bool may_be_cut = quarry.after_gap && hunter->passed + hunter->line_start + start == 0;
    if (start == end || (may_be_cut && !known))
        return SPAN_NOT_FOUND;
    size_t offset =
        hunter->line_start + (known && (start || quarry.after_gap) ? end - known : start);
    return !quarry.after_gap || part_at(hunter, offset).at_start ? offset : SPAN_NOT_FOUND;
}

// The status line that begins a read if there is one, else the line's last, or SPAN_NOT_FOUND.
static size_t find_status(const Hunter *hunter, Quarry quarry) {
    Span held = span_of_buffer(hunter->held);
    size_t best = SPAN_NOT_FOUND;
    bool best_begins_read = false;
    for (size_t at = hunter->line_start;; at++) {
        size_t distance = span_find(span_from(held, at), SPAN("HTTP/1."));
        if (distance == SPAN_NOT_FOUND)
            return best;
        at += distance;
        ReadPart part = part_at(hunter, at);
        if (begins_with_strict_status(span_from(held, at)) &&
            part.event.number >= quarry.not_before &&
            (part.at_start || !(quarry.after_gap || best_begins_read))) {
            best = at;
            best_begins_read = part.at_start;
        }
    }
}

static size_t find_response(Hunter *hunter, Quarry quarry) {
    Span line = span_from(span_of_buffer(hunter->held), hunter->line_start);
    if (hunter->has_candidate && line_text(line).len == 0)
        return hunter->candidate;
    size_t offset = find_status(hunter, quarry);
    if (offset != SPAN_NOT_FOUND && part_at(hunter, offset).at_start)
        return offset;
    if (!hunter->has_candidate || !field_line_is_regular(line)) {
        hunter->has_candidate = offset != SPAN_NOT_FOUND;
        hunter->candidate = offset;
    }
    return SPAN_NOT_FOUND;
}

static void hold(Hunter *hunter, Span piece, ReadPart part) {
    if (!hunter->held) {
        hunter->held = g_string_new(NULL);
        hunter->marks = g_array_new(FALSE, FALSE, sizeof(Mark));
    }
    if (hunter->held->len > MOST_HELD)
        forget(hunter, hunter->held->len - MOST_HELD / 2);
    Mark mark = {hunter->held->len, part};
    g_array_append_val(hunter->marks, mark);
    span_append(hunter->held, piece);
}

bool hunter_feed(Hunter *hunter, Quarry quarry, Span *bytes, ReadPart part, Find *find) {
    for (; bytes->len; part.at_start = false) {
        Span piece = take_line(bytes);
        hold(hunter, piece, part);
        if (!line_is_whole(piece))
            break;
        size_t offset = quarry.from == HTTP_CLIENT ? find_request(hunter, quarry)
                                                   : find_response(hunter, quarry);
        if (offset != SPAN_NOT_FOUND) {
            *find = (Find){hunter->passed + offset, span_from(span_of_buffer(hunter->held), offset),
                           part_at(hunter, offset)};
            return true;
        }
        if (!hunter->has_candidate) {
            hunter->passed += hunter->held->len;
            g_string_truncate(hunter->held, 0);
            g_array_set_size(hunter->marks, 0);
        }
        hunter->line_start = hunter->held->len;
    }
    return false;
}

uint64_t hunter_reset(Hunter *hunter) {
    if (!hunter->held)
        return 0;
    uint64_t fed = hunter->passed + hunter->held->len;
    g_string_free(hunter->held, TRUE);
    g_array_free(hunter->marks, TRUE);
    *hunter = (Hunter){0};
    return fed;
}
