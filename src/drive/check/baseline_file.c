#include "drive/check/baseline_file.h"

#include "analyse/baseline/step_json.h"
#include "core/base/error.h"
#include "core/base/folder_lock.h"
#include "core/base/layout.h"
#include "core/base/output.h"
#include "core/base/text_file.h"
#include "drive/check/hide.h"

enum {
    VERSION = 1,
    ROUNDING_MS = 2 // between a capture's times and its corpus's
};

// One recording's object, as text.
typedef struct {
    Span name;
    Span json;
    bool is_new;
} BaselineEntry;

struct BaselineFile {
    Arena arena;
    char *path;
    GArray *entries;
    GHashTable *positions; // in `entries`, from 1, by name
};

void baseline_file_free(BaselineFile *file) {
    g_array_unref(file->entries);
    g_hash_table_unref(file->positions);
    g_free(file->path);
    arena_clear(&file->arena);
    g_free(file);
}

const char *baseline_file_path(const BaselineFile *file) {
    return file->path;
}

static BaselineEntry *find(const BaselineFile *file, Span name) {
    guint position = GPOINTER_TO_UINT(g_hash_table_lookup(file->positions, &name));
    return position ? &g_array_index(file->entries, BaselineEntry, position - 1) : NULL;
}

static void put(BaselineFile *file, BaselineEntry entry) {
    BaselineEntry *earlier = find(file, entry.name);
    if (earlier) {
        *earlier = entry;
        return;
    }
    g_array_append_val(file->entries, entry);
    g_hash_table_insert(file->positions, span_dup(entry.name),
                        GUINT_TO_POINTER(file->entries->len));
}

static uint64_t count_in(const JsonNode *object, Span key) {
    const JsonNode *node = json_member(object, key);
    uint64_t count = 0;
    return node && span_to_uint64(node->raw, &count) ? count : 0;
}

static const JsonNode *array_in(const JsonNode *object, Span key) {
    const JsonNode *node = json_member(object, key);
    return node && node->kind == JSON_KIND_ARRAY ? node : NULL;
}

static bool read_entries(BaselineFile *file, Span text, GError **error) {
    g_auto(Arena) arena = {0};
    size_t fault = 0;
    const JsonNode *root = json_parse(&arena, text, &fault);
    size_t line = 1;
    for (size_t i = 0; !root && i < MIN(fault, text.len); i++)
        line += text.ptr[i] == '\n';
    if (!root)
        return fail_with(error,
                         "%s, line %zu: this is not JSON; restore it, or remove it and run 'ofcap "
                         "check --learn'",
                         file->path, line);
    uint64_t version = count_in(root, SPAN("ofcap_baseline"));
    const JsonNode *recordings = array_in(root, SPAN("recordings"));
    if (version > VERSION)
        return fail_with(error, "%s is of version %" G_GUINT64_FORMAT ", and needs a later ofcap",
                         file->path, version);
    if (!version || !recordings)
        return fail_with(error, "%s is not a baseline that 'ofcap check --learn' wrote",
                         file->path);
    for (const JsonNode *item = recordings->first; item; item = item->next) {
        const JsonNode *name = json_member(item, SPAN("name"));
        BaselineEntry entry = {arena_copy(&file->arena, name ? name->text : SPAN("")), item->raw,
                               false};
        if (!find(file, entry.name))
            put(file, entry);
    }
    return true;
}

static BaselineFile *read_path(const char *path, GError **error) {
    g_autoptr(BaselineFile) file = g_new(BaselineFile, 1);
    *file = (BaselineFile){.path = g_strdup(path),
                           .entries = g_array_new(FALSE, FALSE, sizeof(BaselineEntry)),
                           .positions = span_table_new(g_free, NULL)};
    Span text;
    bool is_read = text_file_read(&file->arena, path, &text, error) &&
                   (!text.ptr || read_entries(file, text, error));
    return is_read ? g_steal_pointer(&file) : NULL;
}

BaselineFile *baseline_file_read(const char *dir, GError **error) {
    g_autofree char *path = layout_baseline(dir);
    return read_path(path, error);
}

bool baseline_file_has(const BaselineFile *file, const char *name) {
    return find(file, span_of_string(name)) != NULL;
}

const char *baseline_file_name_at(const BaselineFile *file, guint position) {
    return position < file->entries->len
               ? g_array_index(file->entries, BaselineEntry, position).name.ptr
               : NULL;
}

static int64_t began_ms(const Recording *recording) {
    return recording->answers->results[0].time.from_us / 1000;
}

static bool read_baseline(Baseline *baseline, const JsonNode *object, size_t count) {
    const JsonNode *steps = array_in(object, SPAN("steps"));
    const JsonNode *shared = array_in(object, SPAN("shared"));
    baseline->sample_count = count_in(object, SPAN("samples"));
    for (const JsonNode *item = steps ? steps->first : NULL; item; item = item->next) {
        g_auto(StepBaseline) step = {0};
        uint64_t number = count_in(item, SPAN("step"));
        const JsonNode *holds = array_in(item, SPAN("holds"));
        if (!number || number > count || !holds || !step_baseline_read(&step, holds))
            return false;
        baseline_put(baseline, number - 1, &step);
    }
    return steps && shared && shared_read(baseline->shared, shared);
}

bool baseline_file_get(const BaselineFile *file, const Recording *recording, Baseline **baseline,
                       GError **error) {
    const BaselineEntry *entry = find(file, span_of_string(recording->name));
    *baseline = NULL;
    if (!entry)
        return true;
    g_auto(Arena) arena = {0};
    const JsonNode *object = json_parse(&arena, entry->json, NULL);
    if (count_in(object, SPAN("step_count")) != recording->count ||
        ABS((int64_t)count_in(object, SPAN("began_ms")) - began_ms(recording)) > ROUNDING_MS)
        return fail_with(error,
                         "%s was learnt from another recording named '%s', or with other steps "
                         "skipped; run 'ofcap check --learn' with the old server",
                         file->path, recording->name);
    g_autoptr(Baseline) read = baseline_new();
    if (!read_baseline(read, object, recording->count))
        return fail_with(
            error,
            "%s: the baseline of '%s' has been damaged; restore it, or run 'ofcap check --learn'",
            file->path, recording->name);
    *baseline = g_steal_pointer(&read);
    return true;
}

static bool is_public(Arena *arena, Redactor *redactor, Span text) {
    return span_equal(hide_in_text(arena, redactor, text), text);
}

// All else comes from the sanitised recording; these come from the runs. A claim is part of a
// secret token, so none of its text is kept.
static void drop_secrets(Arena *arena, Redactor *redactor, Invariant *invariant) {
    for (; invariant; invariant = invariant->next) {
        bool is_claim = invariant->claim.ptr != NULL;
        if (is_claim || !is_public(arena, redactor, invariant->form.prefix))
            invariant->form.prefix = SPAN_ABSENT;
        for (size_t i = 0; i < invariant->value_count; i++) {
            if (!is_claim && is_public(arena, redactor, invariant->values[i]))
                continue;
            if (invariant->kind == INVARIANT_ONE_OF)
                invariant->kind =
                    form_is_known(&invariant->form) ? INVARIANT_FORMAT : INVARIANT_UNCHECKED;
            invariant->value_count = 0;
        }
        drop_secrets(arena, redactor, invariant->claims);
    }
}

static void hide_member_names(Arena *arena, Redactor *redactor, Shape *shape) {
    for (; shape; shape = shape->next) {
        shape->name = hide_in_text(arena, redactor, shape->name);
        hide_member_names(arena, redactor, shape->first);
    }
}

static void write_step(JsonWriter *json, const Expected *expected, size_t position) {
    g_auto(StepBaseline) step = {0};
    Redactor *redactor = expected->script->redactor;
    baseline_get(expected->baseline, position, &step);
    if (!step.first)
        return;
    for (Expectation *expectation = step.first; expectation; expectation = expectation->next) {
        // A member that only a run had is known by its name alone.
        if (expectation->treatment & TREAT_UNCHECKED)
            expectation->key = hide_in_text(&step.arena, redactor, expectation->key);
        drop_secrets(&step.arena, redactor, expectation->invariants);
        hide_member_names(&step.arena, redactor, expectation->shape);
    }
    write_open(json, NULL, '{');
    write_count(json, "step", position + 1);
    write_string(json, "operation", expected->reference.recording->steps[position].operation);
    write_open(json, "holds", '[');
    step_baseline_write(json, &step);
    write_close(json, ']');
    write_close(json, '}');
}

void baseline_file_put(BaselineFile *file, const Expected *expected) {
    const Recording *recording = expected->reference.recording;
    GString *text = g_string_new(NULL);
    // As deep as it will stand in the file.
    JsonWriter json = {
        .out = text, .spacing = JSON_SPACE_AFTER_BOTH, .depth = 2, .after_key = true};
    write_open(&json, NULL, '{');
    write_string(&json, "name", recording->name);
    write_integer(&json, "began_ms", began_ms(recording));
    write_count(&json, "step_count", recording->count);
    write_count(&json, "samples", expected->baseline->sample_count);
    write_open(&json, "steps", '[');
    for (size_t i = 0; i < recording->count; i++)
        write_step(&json, expected, i);
    write_close(&json, ']');
    write_open(&json, "shared", '[');
    const GPtrArray *places = shared_places(expected->baseline->shared);
    for (guint i = 0; i < places->len; i++)
        shared_write(&json, places->pdata[i]);
    write_close(&json, ']');
    write_close(&json, '}');
    BaselineEntry entry = {arena_copy(&file->arena, span_of_string(recording->name)),
                           arena_adopt(&file->arena, text), true};
    put(file, entry);
}

// Whether it stood so in the file when that was first read, and has not been learnt again.
static bool is_left_over(const BaselineFile *learnt, const BaselineEntry *entry) {
    const BaselineEntry *read = find(learnt, entry->name);
    return read && !read->is_new && span_equal(read->json, entry->json);
}

bool baseline_file_write(const BaselineFile *learnt, bool is_whole, GError **error) {
    g_auto(FolderLock) lock = folder_lock_for(learnt->path);
    g_autoptr(BaselineFile) file = read_path(learnt->path, error);
    if (!file)
        return false;
    for (guint i = 0; i < learnt->entries->len; i++) {
        if (g_array_index(learnt->entries, BaselineEntry, i).is_new)
            put(file, g_array_index(learnt->entries, BaselineEntry, i));
    }
    g_autoptr(GString) text = g_string_new(NULL);
    JsonWriter json = {.out = text};
    write_open(&json, NULL, '{');
    write_count(&json, "ofcap_baseline", VERSION);
    write_open(&json, "recordings", '[');
    for (guint i = 0; i < file->entries->len; i++) {
        const BaselineEntry *entry = &g_array_index(file->entries, BaselineEntry, i);
        if (!is_whole || !is_left_over(learnt, entry))
            write_literal(&json, NULL, entry->json);
    }
    write_close(&json, ']');
    write_close(&json, '}');
    return output_write_whole(file->path, OUTPUT_ORDINARY, span_of_buffer(text), error);
}
