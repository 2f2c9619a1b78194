#include "decode/values/walk_markup_skim.h"

#include "core/json/scan.h"
#include "decode/values/label_before.h"

// A walk of one text that only notes whether it would give the visitor anything.
typedef struct {
    Walker walker;
    Scope scope;
    bool has_found;
} TrialWalk;

static const void *note_if_wanted(const Value *value, void *context) {
    TrialWalk *trial = context;
    trial->has_found = trial->has_found || value->kind == VALUE_ELEMENT ||
                       value->kind == VALUE_TOO_DEEP ||
                       value_is_wanted(trial->walker.filter, value);
    return NULL;
}

static bool holds_wanted(TrialWalk *trial, ValueKind kind, Span raw) {
    walk_scalar(&trial->scope, scope_value(&trial->scope, kind, SPAN_ABSENT, 0), raw,
                ESCAPING_HTML);
    return trial->has_found;
}

static ElementUse use_of(const NameFilter *filter, const Tag *tag) {
    if (names_cookies(tag->name) || (tag->label.len && name_filter_wants(filter, tag->label)))
        return ELEMENT_WANTED;
    return filter->wants_element(tag->name, filter->context);
}

bool markup_may_skim(const Scope *scope, const Tag *tag) {
    const Walker *walker = scope->walker;
    return walker->filter && walker->visit != note_if_wanted && walker->field->part == PART_BODY &&
           use_of(walker->filter, tag) != ELEMENT_WANTED;
}

static bool has_wanted_attribute(TrialWalk *trial, const Tag *tag) {
    if (tag->odd || tag->kept_len < tag->attributes.len)
        return true;
    for (size_t i = 0; i < tag->kept_count; i++) {
        TagAttribute attribute = tag->kept[i];
        if (attribute.raw.ptr &&
            (name_filter_wants(trial->walker.filter, attribute.name) ||
             (attribute.holds_syntax && holds_wanted(trial, VALUE_ATTRIBUTE, attribute.raw))))
            return true;
    }
    return false;
}

// What the skim needs to know of a tag.
typedef struct {
    Span name; // absent if the skim must stop there
    size_t len;
    bool may_have_label;
    TagClosing closing;
} SkimmedTag;

static inline ByteVector slashes(ByteVector bytes) {
    return (ByteVector)(bytes == '/');
}

static inline ByteVector brackets(ByteVector bytes) {
    return (ByteVector)(bytes == '>');
}

// All but letters, digits and - . / _.
static inline ByteVector path_ends(ByteVector bytes) {
    return ~(byte_vector_letters(bytes) | (ByteVector)((ByteVector)(bytes - '-') <= '9' - '-') |
             (ByteVector)(bytes == '_'));
}

// The plain path of the link in <a href="/players/7?tab=form">, if that has the tag's first slash;
// else absent. `rest` starts with the tag.
static Span link_path(Span rest, size_t tag_len) {
    size_t slash = bytes_find(rest.ptr, tag_len, 0, slashes);
    if (slash == tag_len || !span_ends_with(span_slice(rest, 0, slash), SPAN("=\"")) ||
        span_at(rest, slash + 1) == '/')
        return SPAN_ABSENT;
    size_t end = bytes_find(rest.ptr, rest.len, slash, path_ends);
    return byte_in(span_at(rest, end), "\"?#") ? span_slice(rest, slash, end) : SPAN_ABSENT;
}

// The segments of a URL have no names, so what holds for the tag then holds with any other path.
static bool is_path_of_url(const Tag *tag, Span path) {
    for (size_t i = 0; i < tag->kept_count; i++) {
        if (tag->kept[i].raw.ptr != path.ptr)
            continue;
        g_auto(Layer) value = layer_open(NULL, tag->kept[i].raw, ESCAPING_HTML);
        return path.ptr != tag->label.ptr && is_walked_as_url(value.text);
    }
    return false;
}

static uint64_t key_without(Span tag, Span path) {
    return span_hash(span_between(tag.ptr, path.ptr)) * 3 +
           span_hash(span_between(span_end(path), span_end(tag)));
}

static inline PlainTag *slot_of(const TrialWalk *trial, uint64_t key) {
    return &trial->walker.filter->plain_tags[key % PLAIN_TAG_SLOTS];
}

// A walk that was nested more deeply gave up sooner.
static inline bool is_remembered(const TrialWalk *trial, uint64_t key) {
    const PlainTag *slot = slot_of(trial, key);
    return slot->key == key && key && slot->nesting <= trial->walker.nesting;
}

static inline SkimmedTag recall_tag(const TrialWalk *trial, uint64_t key, Span bytes) {
    const PlainTag *slot = slot_of(trial, key);
    return (SkimmedTag){
        {bytes.ptr + 1, slot->name_len}, bytes.len, slot->may_have_label, slot->closing};
}

// `bytes` run to the first >, and `key` is their hash.
__attribute__((noinline)) static SkimmedTag read_tag(TrialWalk *trial, Span bytes, uint64_t key) {
    Span text = trial->scope.text;
    size_t start = (size_t)(bytes.ptr - text.ptr);
    Span path = link_path(span_from(text, start), bytes.len);
    uint64_t link_key = path.ptr ? key_without(bytes, path) : 0;
    if (is_remembered(trial, link_key))
        return recall_tag(trial, link_key, bytes);
    Tag tag;
    if (!tag_scan(text, start, &tag) || tag.content != CONTENT_MARKUP)
        return (SkimmedTag){0};
    ElementUse use = use_of(trial->walker.filter, &tag);
    if (use == ELEMENT_WANTED || has_wanted_attribute(trial, &tag))
        return (SkimmedTag){0};
    SkimmedTag read = {tag.name, tag.end - start, use == ELEMENT_WANTED_BY_LABEL, tag.closing};
    // At the text's end, a tag may have been cut inside a value.
    if (read.len == bytes.len && tag.end < text.len && tag.name.len <= UINT32_MAX) {
        key = path.ptr && is_path_of_url(&tag, path) ? link_key : key;
        *slot_of(trial, key) =
            (PlainTag){key, (uint32_t)tag.name.len, (uint8_t)trial->walker.nesting,
                       read.may_have_label, (uint8_t)tag.closing};
    }
    return read;
}

// The pages of a site have the same few hundred tags again and again, so those are read once.
static inline SkimmedTag recall_or_read_tag(TrialWalk *trial, Span text, size_t start) {
    size_t bracket = bytes_find(text.ptr, text.len, start, brackets);
    Span bytes = span_slice(text, start, MIN(bracket + 1, text.len));
    uint64_t key = span_hash(bytes);
    return is_remembered(trial, key) ? recall_tag(trial, key, bytes) : read_tag(trial, bytes, key);
}

static bool has_wanted_label(const Scope *scope, Span name, size_t start) {
    const NameFilter *filter = scope->walker->filter;
    Span label = element_label(scope->layer, name, scope->text.ptr + start);
    return label.len && filter->wants_label(label, filter->context);
}

// The next <, if the text before it is of no use; else the text's length.
static inline size_t pass_text(TrialWalk *trial, Span text, size_t at) {
    size_t end = span_at(text, at) == '<' ? at : json_find_syntax(text, at);
    if (end == text.len || text.ptr[end] == '<')
        return end;
    size_t found = span_find_byte(span_from(text, end), '<');
    if (found == SPAN_NOT_FOUND)
        return text.len;
    end += found;
    return past_json_string(text, at, end) > end ||
                   holds_wanted(trial, VALUE_ELEMENT_TEXT, span_trim(span_slice(text, at, end)))
               ? text.len
               : end;
}

static inline bool is_end_tag(Span text, size_t at, Span name) {
    Span own = {text.ptr + at + strlen("</"), name.len};
    return span_at(text, at + strlen("</") + name.len) == '>' &&
           (span_equal_short(own, name) || span_equal_nocase(own, name));
}

static void find_ranges(MarkupSkim *skim, TrialWalk *trial, size_t at, size_t levels) {
    Span text = trial->scope.text;
    Span open[MAX_SKIMMED_DEPTH];
    size_t depth = 0;
    skim->ranges[0].from = at;
    for (size_t start; (start = pass_text(trial, text, at)) < text.len;) {
        if (span_at(text, start + 1) == '/') {
            size_t ended = depth;
            while (ended && !is_end_tag(text, start, open[ended - 1]))
                ended--;
            if (!ended)
                break;
            depth = ended - 1;
            at = start + strlen("</>") + open[depth].len;
            continue;
        }
        SkimmedTag tag = depth < levels ? recall_or_read_tag(trial, text, start) : (SkimmedTag){0};
        if (!tag.name.ptr ||
            (tag.may_have_label && has_wanted_label(&trial->scope, tag.name, start)))
            break;
        at = start + tag.len;
        if (!tag_is_empty(tag.closing, span_from(text, at))) {
            skim->ranges[depth].to = start;
            open[depth++] = tag.name;
            skim->ranges[depth].from = at;
        }
    }
    skim->ranges[depth].to = at;
    skim->count = depth + 1;
    skim->taken = 0;
}

size_t markup_skim(MarkupSkim *skim, const Scope *scope, size_t at, size_t levels) {
    if (skim->taken == skim->count || skim->ranges[skim->taken].from != at) {
        TrialWalk trial = {*scope->walker, *scope, false};
        trial.walker.visit = note_if_wanted;
        trial.walker.context = &trial;
        trial.scope.walker = &trial.walker;
        find_ranges(skim, &trial, at, MIN(levels, MAX_SKIMMED_DEPTH));
    }
    return skim->ranges[skim->taken++].to;
}
