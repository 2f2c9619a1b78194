#include "decode/values/walk_markup_skim.h"

#include "core/base/wide_vector.h"
#include "core/json/scan.h"
#include "decode/values/label_before.h"
#include "decode/values/tag_key.h"

// A walk of one text that only notes whether it would give the visitor anything.
typedef struct {
    Walker walker;
    Scope scope;
    bool has_found;
    PlainTag passing_tag; // the latest that could not be remembered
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

static inline ByteVector slashes_and_brackets(ByteVector bytes) {
    return (ByteVector)((bytes == '/') | (bytes == '>'));
}

static inline ByteVector brackets(ByteVector bytes) {
    return (ByteVector)(bytes == '>');
}

// All but letters, digits and - . / _.
static inline ByteVector path_ends(ByteVector bytes) {
    return ~(byte_vector_letters(bytes) | (ByteVector)((ByteVector)(bytes - '-') <= '9' - '-') |
             (ByteVector)(bytes == '_'));
}

// A start tag up to its first >, and the plain path of the link in <a href="/players/7?tab=form">,
// if that has the tag's first slash.
typedef struct {
    size_t end;
    size_t path;
    size_t path_end; // 0 if it has none
} TagOutline;

ALWAYS_INLINE TagOutline outline_tag(Span text, size_t start) {
    size_t stop = bytes_find(text.ptr, text.len, start, slashes_and_brackets);
    if (stop + 1 >= text.len || text.ptr[stop] == '>')
        return (TagOutline){.end = stop + 1};
    TagOutline outline = {.path = stop};
    // The byte after the < is no slash, so both of these are in the tag.
    if (memcmp(text.ptr + stop - 2, "=\"", 2) == 0 && text.ptr[stop + 1] != '/') {
        stop = bytes_find(text.ptr, text.len, stop, path_ends);
        outline.path_end = byte_in(span_at(text, stop), "\"?#") ? stop : 0;
    }
    outline.end = bytes_find(text.ptr, text.len, stop, brackets) + 1;
    return outline;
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

// A key is made by words, and at the text's end a tag may have been cut inside a value.
static inline bool has_key(Span text, TagOutline outline) {
    return outline.end + sizeof(uint64_t) <= text.len;
}

// It leaves out the path, if the outline has one.
ALWAYS_INLINE uint64_t key_of(Span text, size_t start, TagOutline outline) {
    uint64_t key = 0;
    if (outline.path_end) {
        key = tag_key_add(key, (Span){text.ptr + start, outline.path - start});
        start = outline.path_end;
    }
    return tag_key_add(key, (Span){text.ptr + start, outline.end - start});
}

static inline PlainTag *slot_of(const TrialWalk *trial, uint64_t key) {
    return &trial->walker.filter->plain_tags[key % PLAIN_TAG_SLOTS];
}

// A walk that was nested more deeply gave up sooner.
static inline bool is_remembered(const TrialWalk *trial, uint64_t key) {
    const PlainTag *slot = slot_of(trial, key);
    return slot->key == key && key && slot->nesting <= trial->walker.nesting;
}

// What the skim needs to know of a tag.
typedef struct {
    const PlainTag *plain; // NULL if the skim must stop there
    size_t end;
} SkimmedTag;

__attribute__((noinline)) static SkimmedTag read_tag(TrialWalk *trial, size_t start) {
    Span text = trial->scope.text;
    TagOutline outline = outline_tag(text, start);
    uint64_t key =
        has_key(text, outline) ? key_of(text, start, (TagOutline){.end = outline.end}) : 0;
    if (is_remembered(trial, key))
        return (SkimmedTag){slot_of(trial, key), outline.end};
    Tag tag;
    if (!tag_scan(text, start, &tag) || tag.content != CONTENT_MARKUP || tag.name.len > UINT32_MAX)
        return (SkimmedTag){0};
    ElementUse use = use_of(trial->walker.filter, &tag);
    if (use == ELEMENT_WANTED || has_wanted_attribute(trial, &tag))
        return (SkimmedTag){0};
    if (key && outline.path_end &&
        is_path_of_url(&tag, span_slice(text, outline.path, outline.path_end)))
        key = key_of(text, start, outline);
    PlainTag *plain = key && tag.end == outline.end ? slot_of(trial, key) : &trial->passing_tag;
    LabelPlace place = use == ELEMENT_WANTED_BY_LABEL ? label_place_of(tag.name) : LABEL_NOWHERE;
    *plain = (PlainTag){key, (uint32_t)tag.name.len, (uint8_t)trial->walker.nesting, (uint8_t)place,
                        (uint8_t)tag.closing};
    return (SkimmedTag){plain, tag.end};
}

// The pages of a site have the same few hundred tags again and again, so those are read once.
ALWAYS_INLINE SkimmedTag recall_or_read_tag(TrialWalk *trial, Span text, size_t start) {
    TagOutline outline = outline_tag(text, start);
    if (G_LIKELY(has_key(text, outline))) {
        uint64_t key = key_of(text, start, outline);
        if (G_LIKELY(is_remembered(trial, key)))
            return (SkimmedTag){slot_of(trial, key), outline.end};
    }
    return read_tag(trial, start);
}

static inline bool has_wanted_label(const TrialWalk *trial, LabelPlace place, const char *start) {
    const NameFilter *filter = trial->walker.filter;
    Span label = label_at(place, text_before(trial->scope.layer, start));
    return label.len && filter->wants_label(label, filter->context);
}

// The same for a text that has syntax at `syntax`.
__attribute__((noinline)) static size_t pass_text_with_syntax(TrialWalk *trial, size_t at,
                                                              size_t syntax) {
    Span text = trial->scope.text;
    size_t found = span_find_byte(span_from(text, syntax), '<');
    if (found == SPAN_NOT_FOUND)
        return text.len;
    size_t end = syntax + found;
    return past_json_string(text, at, end) > end ||
                   holds_wanted(trial, VALUE_ELEMENT_TEXT, span_trim(span_slice(text, at, end)))
               ? text.len
               : end;
}

// The next <, if the text before it is of no use; else the text's length.
ALWAYS_INLINE size_t pass_text(TrialWalk *trial, Span text, size_t at) {
    if (span_at(text, at) == '<')
        return at;
    size_t end = json_find_syntax(text, at);
    return G_LIKELY(span_at(text, end) == '<') ? end : pass_text_with_syntax(trial, at, end);
}

// Whether the end tag at `at` has the name of the start tag at `start`, which is before it.
ALWAYS_INLINE bool is_end_tag(Span text, size_t at, size_t start, size_t name_len) {
    const size_t word = sizeof(uint64_t);
    Span own = {text.ptr + at + strlen("</"), name_len};
    Span name = {text.ptr + start + strlen("<"), name_len};
    if (G_LIKELY(name_len <= word && at + strlen("</") + word < text.len &&
                 !((span_word(own, 0) ^ span_word(name, 0)) << 8 * (word - name_len))))
        return own.ptr[name_len] == '>';
    return span_at(text, at + strlen("</") + name_len) == '>' && span_equal_nocase(own, name);
}

// The latest range up to `open` whose element the end tag at `at` ends; else NULL.
ALWAYS_INLINE SkippedRange *range_ended(const MarkupSkim *skim, SkippedRange *open, Span text,
                                        size_t at) {
    for (; open > skim->ranges; open--) {
        if (G_LIKELY(is_end_tag(text, at, open[-1].to, open->name_len)))
            return open;
    }
    return NULL;
}

ALWAYS_INLINE void find_ranges(MarkupSkim *skim, TrialWalk *trial, size_t at, size_t levels) {
    Span text = trial->scope.text;
    SkippedRange *open = skim->ranges;
    const SkippedRange *deepest = open + levels;
    open->from = at;
    for (size_t start; (start = pass_text(trial, text, at)) + 1 < text.len;) {
        if (text.ptr[start + 1] == '/') {
            SkippedRange *ended = range_ended(skim, open, text, start);
            if (!ended)
                break;
            at = start + strlen("</>") + ended->name_len;
            open = ended - 1;
            continue;
        }
        SkimmedTag tag = open < deepest ? recall_or_read_tag(trial, text, start) : (SkimmedTag){0};
        if (!tag.plain || (tag.plain->label_place &&
                           has_wanted_label(trial, tag.plain->label_place, text.ptr + start)))
            break;
        at = tag.end;
        if (!tag_is_empty(tag.plain->closing, span_from(text, at))) {
            open->to = start;
            open++;
            open->from = at;
            open->name_len = tag.plain->name_len;
        }
    }
    open->to = at;
    skim->count = (size_t)(open - skim->ranges) + 1;
    skim->taken = 0;
}

FOR_WIDE_CPU __attribute__((noinline)) static void
find_ranges_widely(MarkupSkim *skim, TrialWalk *trial, size_t at, size_t levels) {
    find_ranges(skim, trial, at, levels);
}

__attribute__((noinline)) static void skim_from(MarkupSkim *skim, const Scope *scope, size_t at,
                                                size_t levels) {
    TrialWalk trial = {*scope->walker, *scope, .has_found = false};
    trial.walker.visit = note_if_wanted;
    trial.walker.context = &trial;
    trial.scope.walker = &trial.walker;
    if (cpu_is_wide())
        find_ranges_widely(skim, &trial, at, levels);
    else
        find_ranges(skim, &trial, at, levels);
}

size_t markup_skim(MarkupSkim *skim, const Scope *scope, size_t at, size_t levels) {
    if (skim->taken == skim->count || skim->ranges[skim->taken].from != at)
        skim_from(skim, scope, at, MIN(levels, MAX_SKIMMED_DEPTH));
    return skim->ranges[skim->taken++].to;
}
