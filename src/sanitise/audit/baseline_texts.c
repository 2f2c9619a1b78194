#include "sanitise/audit/baseline_texts.h"

#include "core/base/error.h"
#include "core/base/layout.h"
#include "core/base/text_file.h"
#include "core/json/json.h"
#include "model/rules/accepted.h"
#include "sanitise/redact/formats.h"

enum {
    TEXTS_SHOWN = 5
};

typedef struct {
    Span text;
    uint64_t line;
    bool is_accepted;  // it is in accepted.ini
    const char *holds; // such as "a JWT"; or NULL
} BaselineText;

struct BaselineTexts {
    Audit *audit;
    Arena arena;
    char *path;

    AcceptedFile *accepted;
    GArray *texts;       // of BaselineText
    const char *counted; // lines are, up to here
    uint64_t line;
};

static uint64_t line_at(BaselineTexts *baseline, const char *place) {
    for (; baseline->counted < place; baseline->counted++)
        baseline->line += *baseline->counted == '\n';
    return baseline->line;
}

static void add_texts(BaselineTexts *baseline, const JsonNode *node) {
    if (node->key.len)
        g_array_append_val(
            baseline->texts,
            ((BaselineText){node->key, line_at(baseline, node->raw_key.ptr), false, NULL}));
    if ((node->kind == JSON_KIND_STRING || node->kind == JSON_KIND_NUMBER) && node->text.len)
        g_array_append_val(
            baseline->texts,
            ((BaselineText){node->text, line_at(baseline, node->raw.ptr), false, NULL}));
    for (const JsonNode *child = node->first; child; child = child->next)
        add_texts(baseline, child);
}

// Comments and reasons too, since a person writes those.
static void add_accepted_lines(BaselineTexts *baseline) {
    // It has been read once already, so it decodes.
    Span rest = arena_adopt(&baseline->arena, text_file_decode(baseline->accepted->path,
                                                               baseline->accepted->text, NULL));
    uint64_t number = 0;
    for (Span line; rest.len && span_split(&rest, '\n', &line);)
        g_array_append_val(baseline->texts, ((BaselineText){line, ++number, true, NULL}));
}

BaselineTexts *baseline_texts_read(Audit *audit, GError **error) {
    g_autoptr(BaselineTexts) baseline = g_new(BaselineTexts, 1);
    *baseline = (BaselineTexts){.audit = audit,
                                .path = layout_baseline(audit->dir),
                                .texts = g_array_new(FALSE, FALSE, sizeof(BaselineText)),
                                .line = 1};
    if (!(baseline->accepted = accepted_read(audit->dir, error)))
        return NULL;
    add_accepted_lines(baseline);
    Span bytes;
    if (!text_file_read(&baseline->arena, baseline->path, &bytes, error))
        return NULL;
    if (!bytes.ptr)
        return g_steal_pointer(&baseline);
    baseline->counted = bytes.ptr;
    size_t fault = 0;
    const JsonNode *root = json_parse(&baseline->arena, bytes, &fault);
    if (!root) {
        (void)fail_with(
            error,
            "%s, line %" G_GUINT64_FORMAT
            ": this is not JSON, so it cannot be checked; 'ofcap check --learn' writes it again",
            baseline->path, line_at(baseline, bytes.ptr + MIN(fault, bytes.len)));
        return NULL;
    }
    add_texts(baseline, root);
    return g_steal_pointer(&baseline);
}

void baseline_texts_free(BaselineTexts *baseline) {
    g_array_unref(baseline->texts);
    g_free(baseline->path);

    g_clear_pointer(&baseline->accepted, accepted_free);
    arena_clear(&baseline->arena);
    g_free(baseline);
}

static Field field_of(BaselineText *text) {
    return (Field){
        .role = ROLE_ANOMALY, .part = PART_DETAIL, .item = NO_ITEM, .bytes = &text->text};
}

void baseline_texts_search_echoes(BaselineTexts *baseline, Redactor *redactor) {
    for (guint i = 0; i < baseline->texts->len; i++) {
        BaselineText *text = &g_array_index(baseline->texts, BaselineText, i);
        Field field = field_of(text);
        if (redactor_finds_echo(redactor, &field))
            text->holds = "a secret of the captures";
    }
}

typedef struct {
    const Audit *audit;
    BaselineText *text;
} FormatCheck;

static void note_format(const Value *value G_GNUC_UNUSED, Span found, Format format,
                        void *context) {
    const FormatCheck *check = context;
    if (!g_hash_table_contains(check->audit->accepted, GSIZE_TO_POINTER(span_hash(found))))
        check->text->holds = format_description(format);
}

void baseline_texts_check(BaselineTexts *baseline, GivenSearch *given) {
    Audit *audit = baseline->audit;
    size_t count = 0;
    bool is_in_baseline = false;
    for (guint i = 0; i < baseline->texts->len; i++) {
        BaselineText *text = &g_array_index(baseline->texts, BaselineText, i);
        Field field = field_of(text);
        formats_search(&field, SECRET_FORMATS, note_format, &(FormatCheck){audit, text});
        const char *path = text->is_accepted ? baseline->accepted->path : baseline->path;
        const char *what = text->is_accepted ? "an accepted difference" : "the baseline";
        given_search_field(given, &field, path, text->line, what);
        if (text->holds && count++ < TEXTS_SHOWN)
            audit_finding(audit, "%s, line %" G_GUINT64_FORMAT ": %s in %s", path, text->line,
                          text->holds, what);
        is_in_baseline |= text->holds && !text->is_accepted;
    }
    if (count > TEXTS_SHOWN)
        audit_say(audit, "    and %zu more", count - TEXTS_SHOWN);
    if (count)
        audit_say(audit, "    fix: %s",
                  is_in_baseline ? "run 'ofcap extract', and then 'ofcap check --learn' again"
                                 : "delete the entry, and accept the difference again");
}
