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

__attribute__((noinline)) static SkimmedTag read_tag(TrialWalk *trial, size_t start) {
    Tag tag;
    if (!tag_scan(trial->scope.text, start, &tag) || tag.content != CONTENT_MARKUP)
        return (SkimmedTag){0};
    ElementUse use = use_of(trial->walker.filter, &tag);
    if (use == ELEMENT_WANTED || has_wanted_attribute(trial, &tag))
        return (SkimmedTag){0};
    return (SkimmedTag){tag.name, tag.end - start, use == ELEMENT_WANTED_BY_LABEL, tag.closing};
}

static inline PlainTag *slot_of(NameFilter *filter, Span tag) {
    uint64_t key = (uint64_t)(uint8_t)tag.ptr[1] << 8 | (uint8_t)tag.ptr[tag.len - 2];
    for (size_t at = 0; at + sizeof key < tag.len; at += sizeof key)
        key = key * 31 + span_word(tag, at);
    if (tag.len >= sizeof key)
        key = key * 31 + span_word(tag, tag.len - sizeof key);
    return &filter->plain_tags[name_filter_slot(key + tag.len)];
}

// The pages of a site have the same few hundred tags again and again, so those are read once.
static inline SkimmedTag recall_or_read_tag(TrialWalk *trial, size_t start) {
    Span bytes = span_from(trial->scope.text, start);
    size_t bracket = span_find_byte(bytes, '>');
    if (bracket >= sizeof((PlainTag *)NULL)->bytes)
        return read_tag(trial, start);
    bytes.len = bracket + 1;
    PlainTag *slot = slot_of(trial->walker.filter, bytes);
    // A walk that was nested more deeply gave up sooner.
    if (span_equal_short((Span){slot->bytes, slot->len}, bytes) &&
        slot->nesting <= trial->walker.nesting)
        return (SkimmedTag){
            {bytes.ptr + 1, slot->name_len}, bytes.len, slot->may_have_label, slot->closing};
    SkimmedTag tag = read_tag(trial, start);
    // At the text's end, a tag may have been cut inside a value.
    if (tag.len == bytes.len && start + tag.len < trial->scope.text.len) {
        slot->len = (uint8_t)tag.len;
        slot->name_len = (uint8_t)tag.name.len;
        slot->nesting = (uint8_t)trial->walker.nesting;
        slot->may_have_label = tag.may_have_label;
        slot->closing = (uint8_t)tag.closing;
        memcpy(slot->bytes, bytes.ptr, bytes.len);
    }
    return tag;
}

static bool has_wanted_label(const Scope *scope, Span name, size_t start) {
    const NameFilter *filter = scope->walker->filter;
    Span label = element_label(scope->layer, name, scope->text.ptr + start);
    return label.len && filter->wants_label(label, filter->context);
}

// The next <, if the text before it is of no use; else the text's length.
static inline size_t pass_text(TrialWalk *trial, Span text, size_t at) {
    size_t end = json_find_syntax(text, at);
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
    return span_at(text, at + strlen("</") + name.len) == '>' &&
           span_same_letters(text.ptr + at + strlen("</"), name.ptr, name.len);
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
        SkimmedTag tag = depth < levels ? recall_or_read_tag(trial, start) : (SkimmedTag){0};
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
