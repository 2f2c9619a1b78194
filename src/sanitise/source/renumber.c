#include "sanitise/source/renumber.h"

#include "core/message/placeholder.h"
#include "decode/values/recoding.h"
#include "decode/values/splice.h"

typedef struct {
    uint64_t group;
    uint64_t number;
} EarlierNumber;

struct Renumbering {
    GHashTable *numbers; // by the bytes of an EarlierNumber
    GArray *earlier;     // of uint64_t, from the new number 1
};

typedef struct {
    Transaction *transaction;
    const Span *earlier; // for each record, the placeholder that it had
    GString *where;
    GArray *edits;
    GPtrArray *edited; // the record of each
} FieldRenumbering;

Renumbering *renumbering_new(void) {
    Renumbering *renumbering = g_new(Renumbering, 1);
    *renumbering =
        (Renumbering){span_table_new(g_free, NULL), g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    return renumbering;
}

void renumbering_free(Renumbering *renumbering) {
    g_hash_table_unref(renumbering->numbers);
    g_array_unref(renumbering->earlier);
    g_free(renumbering);
}

uint64_t renumbering_earlier(const Renumbering *renumbering, uint64_t number) {
    return number && number <= renumbering->earlier->len
               ? g_array_index(renumbering->earlier, uint64_t, number - 1)
               : 0;
}

static uint64_t new_number(Renumbering *renumbering, EarlierNumber earlier) {
    Span key = {(const char *)&earlier, sizeof earlier};
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(renumbering->numbers, &key));
    if (!number) {
        number = g_array_append_val(renumbering->earlier, earlier.number)->len;
        g_hash_table_insert(renumbering->numbers, span_dup(key), GSIZE_TO_POINTER(number));
    }
    return number;
}

static Span renumbered(Renumbering *renumbering, Arena *arena, Span text, uint64_t group) {
    if (!holds_placeholder(text))
        return text;
    GString *out = g_string_sized_new(text.len);
    for (Span found; placeholder_copy_until(out, &text, &found);) {
        uint64_t number =
            new_number(renumbering, (EarlierNumber){group, placeholder_number(found)});
        span_append(out, placeholder_text(arena, number));
    }
    return arena_adopt(arena, out);
}

// `there` is UTF-16 if it has a NUL.
static Span written_like(Arena *arena, Span there, Span ascii) {
    if (span_find_byte(there, '\0') == SPAN_NOT_FOUND)
        return ascii;
    char *wide = memset(arena_alloc(arena, 2 * ascii.len), 0, 2 * ascii.len);
    for (size_t i = 0; i < ascii.len; i++)
        wide[2 * i + (there.ptr[0] == '\0')] = ascii.ptr[i];
    return (Span){wide, 2 * ascii.len};
}

static Span recorded_place(Span bytes, size_t start, const Redaction *record) {
    bool fits = record->offset >= start && record->offset <= bytes.len &&
                record->length <= bytes.len - record->offset;
    return fits ? span_slice(bytes, record->offset, record->offset + record->length) : SPAN_ABSENT;
}

// Where the record's placeholder stands in `bytes`, from `start` on; absent if it does not. An edit
// by hand may have moved it.
static Span find_written(Arena *arena, Span bytes, size_t start, const Redaction *record,
                         Span placeholder) {
    Span there = recorded_place(bytes, start, record);
    if (there.ptr && span_equal(there, written_like(arena, there, placeholder)))
        return there;
    size_t found = span_find(span_from(bytes, start), placeholder);
    return found == SPAN_NOT_FOUND ? SPAN_ABSENT
                                   : (Span){bytes.ptr + start + found, placeholder.len};
}

static void renumber_field(const Field *field, void *context) {
    FieldRenumbering *job = context;
    Transaction *transaction = job->transaction;
    Arena *arena = &transaction->arena;
    field_append_where(g_string_truncate(job->where, 0), field);
    size_t end = 0;
    Redaction *record = NULL;
    for (size_t count = field_records(transaction, field, &record); count--; record++) {
        Span earlier = job->earlier[record - transaction->redactions];
        if (record->item != field->item || !span_equal(record->where, span_of_buffer(job->where)))
            continue;
        // A secret number is written 0, and only moves.
        bool is_number = span_starts_with(record->spelling, SPAN("json-number")) ||
                         recoding_is_numeric(recoding_named(record->spelling));
        bool is_written = is_placeholder(earlier) && !is_number;
        Span there = is_written ? find_written(arena, *field->bytes, end, record, earlier)
                                : recorded_place(*field->bytes, end, record);
        if (!there.ptr)
            continue;
        Edit edit = {(size_t)(there.ptr - field->bytes->ptr), there.len,
                     is_written ? written_like(arena, there, record->placeholder) : there};
        g_array_append_val(job->edits, edit);
        g_ptr_array_add(job->edited, record);
        end = edit.offset + edit.length;
    }
    Edit *edits = (Edit *)job->edits->data;
    if (job->edits->len)
        *field->bytes = field_splice(arena, field, edits, job->edits->len);
    for (guint i = 0; i < job->edits->len; i++) {
        record = job->edited->pdata[i];
        record->offset = edits[i].offset;
        record->length = edits[i].replacement.len;
    }
    g_ptr_array_set_size(job->edited, 0);
    g_array_set_size(job->edits, 0);
}

bool renumbering_apply(Renumbering *renumbering, Transaction *transaction, uint64_t group) {
    g_autofree Span *earlier = g_new(Span, transaction->redaction_count);
    bool changed = false;
    for (size_t i = 0; i < transaction->redaction_count; i++) {
        Redaction *record = &transaction->redactions[i];
        Span at = record->at;
        earlier[i] = record->placeholder;
        record->placeholder = renumbered(renumbering, &transaction->arena, earlier[i], group);
        record->at = renumbered(renumbering, &transaction->arena, at, group);
        changed |= !span_equal(record->placeholder, earlier[i]) || !span_equal(record->at, at);
    }
    if (!changed)
        return false;
    g_autoptr(GString) where = g_string_new(NULL);
    g_autoptr(GPtrArray) edited = g_ptr_array_new();
    g_autoptr(GArray) edits = g_array_new(FALSE, FALSE, sizeof(Edit));
    fields_of_transaction(transaction, renumber_field,
                          &(FieldRenumbering){transaction, earlier, where, edits, edited});
    return true;
}
