#include "drive/player/binder.h"

#include "analyse/diff/answer.h"
#include "analyse/diff/diff.h"
#include "analyse/diff/message_view.h"
#include "analyse/diff/query.h"
#include "analyse/diff/text.h"
#include "core/base/words.h"
#include "core/message/placeholder.h"
#include "decode/document/word_context.h"
#include "decode/document/words.h"
#include "decode/values/randomness.h"
#include "model/endpoint/endpoint.h"
#include "model/flow/uses.h"

enum {
    LONGEST_PLAIN_WORD = 12,
    DEEPEST_LOOK_AHEAD = 6 // a value is looked at again for each level above it
};

#define IDENTIFYING_WORDS                                                                          \
    "id key code token slug ref handle cursor nonce ticket hash tag etag location"

typedef struct {
    const Binder *binder;
    uint64_t index;
    Diff diff;
    bool lost_secret;
    bool may_bind_again; // a repeat of the body could: it has a time, or a map's entry
    GHashTable *bound;   // the variables that this answer has given; NULL unless it rebinds
} BinderStep;

static bool is_wanted(const BinderStep *step, Span recorded) {
    return is_placeholder(recorded) ||
           (step->binder->script &&
            script_sends_later(step->binder->script, recorded,
                               step->index - (uint64_t)step->binder->index_shift));
}

// "pending" may become "running", and is no reason to change a request, unless it names something.
static bool is_plain_word(const Location *location, Span text) {
    size_t lower = span_skip(text, g_ascii_isupper(text.ptr[0]), G_CSET_a_2_z);
    if (text.len > LONGEST_PLAIN_WORD ||
        (lower < text.len && span_skip(text, 0, G_CSET_A_2_Z) < text.len))
        return false;
    Surroundings around = location_surroundings(location);
    Span before = span_between(around.text.ptr, around.word.ptr);
    return !location_is_named_id(location) && !location_is_in_cookie(location) &&
           !name_has_word(location_name(location), IDENTIFYING_WORDS) &&
           !(before.len &&
             name_has_word(words_name_before(around.text, around.word), IDENTIFYING_WORDS));
}

static bool is_time(const BinderStep *step, const Time *time) {
    Period period;
    return time->notation &&
           (!notation_is_number(time->notation) ||
            (time->notation != NOTATION_YEAR && time_period(time, READING_UTC, 0, &period) &&
             ABS(period.from_us - step->diff.time_us) < G_TIME_SPAN_DAY));
}

static void bind_variable(BinderStep *step, Variable *variable, Span own, bool replaces) {
    replaces |=
        step->bound && g_hash_table_add(step->bound, variable) && variable->index == step->index;
    if (variable->own.ptr && !replaces)
        return;
    bindings_bind(step->binder->bindings, variable, own);
    variable->index = step->index;
}

static void offer(BinderStep *step, const Location *location, Span recorded, Span own) {
    Bindings *bindings = step->binder->bindings;
    if (!recorded.len || !is_wanted(step, recorded) ||
        (!span_equal(recorded, own) && is_plain_word(location, recorded)))
        return;
    if (step->binder->redactor && is_placeholder(recorded) && own.len)
        redactor_add_secret(step->binder->redactor, own);
    Meaning meaning = location_meaning(location, step->diff.path);
    if (!own.len) {
        step->lost_secret |= is_placeholder(recorded);
        if (!bindings_find(bindings, recorded, &meaning))
            bindings_enter(bindings, recorded, &meaning)->index = step->index;
        return;
    }
    // Under a name that matches none, a long value is the first that was given; a time the latest.
    Time time = time_of(recorded);
    bool is_clock = is_time(step, &time);
    step->may_bind_again |= time.notation && time.notation != NOTATION_YEAR;
    if (recorded.len >= SHORT_VALUE)
        bind_variable(step, bindings_enter(bindings, recorded, &(Meaning){0}), own, is_clock);
    bind_variable(step, bindings_enter(bindings, recorded, &meaning), own, is_clock);
}

static void offer_word(BinderStep *step, const Location *string, Span recorded, Span own) {
    Arena *arena = step->diff.arena;
    Location word = location_of_word(string, recorded);
    if (span_until(own, 0, "<>\n") < own.len && !is_placeholder(recorded))
        return;
    offer(step, &word, words_unescape(arena, recorded), words_unescape(arena, own));
    Span stem = words_stem(recorded);
    Span extension = span_from(recorded, stem.len);
    if (extension.len && own.len > extension.len && span_ends_with(own, extension))
        offer_word(step, string, stem, span_slice(own, 0, own.len - extension.len));
}

static void offer_words(BinderStep *step, const Location *location, Span recorded, Span own,
                        bool finely) {
    g_autoptr(GArray) changes =
        text_changes((TextSide){.text = recorded}, (TextSide){own, step->binder->state}, finely);
    const char *widened_until[WIDENINGS] = {0};
    for (guint i = 0; i < changes->len; i++) {
        Change change = g_array_index(changes, Change, i);
        step->lost_secret |=
            !finely && holds_placeholder(change.expected) && !is_placeholder(change.expected);
        // Of "job_7f3a9c21", a request may hold just the piece.
        if (finely && (!change.is_word || change.expected.len < SHORT_VALUE))
            continue;
        offer_word(step, location, change.expected, change.actual);
        for (unsigned level = 0; !finely && change.expected.len && level < WIDENINGS; level++) {
            if (widened_until[level] && change.expected.ptr < widened_until[level])
                continue;
            Span wide = words_widen(recorded, change.expected, level);
            widened_until[level] = span_end(wide);
            if (wide.len > change.expected.len)
                offer_word(step, location, wide, words_widen(own, change.actual, level));
        }
    }
}

static void offer_text(BinderStep *step, const Location *location, Span recorded, Span own,
                       bool is_string) {
    if (location->in_head && header_is_protocol(location_header(location)) &&
        !holds_placeholder(recorded))
        return;
    offer(step, location, recorded, own);
    if (!is_string || is_placeholder(recorded) || span_equal(recorded, own))
        return;
    if (own.len) {
        own = query_respell(step->diff.arena, recorded, own);
        offer_words(step, location, recorded, own, false);
        if (step->binder->script)
            offer_words(step, location, recorded, own, true);
        return;
    }
    step->lost_secret |= holds_placeholder(recorded);
    for (Span rest = recorded, word; (word = words_take(&rest)).len;) {
        if (has_digit(word))
            offer_word(step, location, word, own);
    }
}

// For a node that the host gave just as it was recorded. An entry may stand for another than
// itself, once its key has been bound.
static bool may_offer(const BinderStep *step, const Node *node) {
    if (!node_is_container(node) && node->kind >= NODE_NUMBER && is_wanted(step, node->text))
        return true;
    for (const Node *child = node->first; child; child = child->next) {
        if (may_offer(step, child) || (child->name.len && member_looks_like_id(child)))
            return true;
    }
    return false;
}

static bool is_deep(const Location *location) {
    for (size_t depth = 0; location && depth < DEEPEST_LOOK_AHEAD; depth++)
        location = location->parent;
    return location != NULL;
}

// `own` is NULL where the host gave nothing for it.
static void bind_nodes(BinderStep *step, const Location *location, const Node *recorded,
                       const Node *own) {
    // An id that has become a string is a difference, and still the id.
    bool are_values = own && recorded->kind >= NODE_NUMBER && !node_is_container(recorded) &&
                      own->kind >= NODE_NUMBER && !node_is_container(own);
    if (own && !are_values && !nodes_are_alike(recorded, own))
        own = NULL;
    if (location->kind == LOCATION_ENTRY && location->node == recorded) {
        Location key = location_of_key(location);
        step->may_bind_again = true;
        offer_text(step, &key, recorded->name, own ? own->name : SPAN(""), true);
    }
    if (!node_is_container(recorded)) {
        bool holds_json = recorded->first && (!own || own->first);
        if (recorded->kind >= NODE_NUMBER && !(own && nodes_are_bytes(recorded, own)))
            offer_text(step, location, recorded->text, own ? own->text : SPAN(""),
                       !holds_json &&
                           (recorded->kind == NODE_STRING || holds_placeholder(recorded->text)));
        if (holds_json)
            bind_nodes(step, location, recorded->first, own ? own->first : NULL);
        return;
    }
    if (own && !is_deep(location)) {
        own = own != recorded && diff_is_unchanged(&step->diff, recorded, own) ? recorded : own;
        if (own == recorded && !may_offer(step, recorded))
            return;
    }
    Pairs pairs =
        diff_children(&step->diff, location, recorded, own ?: &(Node){.kind = recorded->kind});
    for (uint32_t i = 0; i < recorded->count; i++)
        bind_nodes(step, &pairs.items[i].location, pairs.items[i].expected, pairs.items[i].actual);
}

static BinderStep begin_step(const Binder *binder, uint64_t index, const Transaction *recorded,
                             Arena *arena) {
    return (BinderStep){binder,
                        index,
                        {arena, binder->bindings, endpoint_path(recorded->request),
                         recorded->time_us, INSERTIONS_AMONG_RECORDS, .keys_may_be_fresh = true},
                        .bound = NULL};
}

bool binder_learn_message(const Binder *binder, uint64_t index, const Transaction *recorded,
                          size_t position, const StreamMessage *own) {
    g_auto(Arena) arena = {0};
    BinderStep step = begin_step(binder, index, recorded, &arena);
    g_autoptr(GHashTable) bound = binder->rebinds ? g_hash_table_new(NULL, NULL) : NULL;
    step.bound = bound;
    MessageDocument left =
        message_parse_in(&arena, recorded, &recorded->messages[position], binder->limit);
    MessageDocument right = own ? message_parse_in(&arena, recorded, own, binder->limit)
                                : (MessageDocument){SPAN(""), NULL};
    if (!left.root)
        return false;
    if (recorded->redaction_count)
        answer_name_secret_numbers(&arena, left.root);
    Location root = location_of_part(SPAN("messages"), left.root);
    bind_nodes(&step, &root, left.root, right.root);
    if (!span_equal(left.prefix, right.prefix)) {
        root.node = prefix_node(&arena, left.prefix);
        bind_nodes(&step, &root, root.node, right.root ? prefix_node(&arena, right.prefix) : NULL);
    }
    return step.lost_secret;
}

bool binder_learn_messages(const Binder *binder, uint64_t index, const Transaction *recorded,
                           const Transaction *answer) {
    g_auto(Arena) arena = {0};
    const MessageView *view = message_view_new(&arena, answer, recorded, binder->limit);
    bool lost_secret = false;
    for (size_t i = 0; i < recorded->message_count; i++) {
        size_t own = view->positions[i];
        if (recorded->messages[i].from == SENDER_SERVER)
            lost_secret |= binder_learn_message(binder, index, recorded, i,
                                                own == NO_MESSAGE ? NULL : &answer->messages[own]);
    }
    return lost_secret;
}

void binder_learn_head(const Binder *binder, uint64_t index, const Transaction *recorded,
                       const Transaction *answer) {
    g_auto(Arena) arena = {0};
    BinderStep step = begin_step(binder, index, recorded, &arena);
    const Node *left = answer_parse(&arena, recorded, ANSWER_HEADERS, ALL_LINES, binder->limit);
    Location root = location_of_part(answer_where(&arena, ANSWER_HEADERS), left);
    bind_nodes(&step, &root, left,
               answer_parse(&arena, answer, ANSWER_HEADERS, ALL_LINES, binder->limit));
}

// As offer_text would find, one header at a time.
static bool offers_nothing(const Headers *headers) {
    for (size_t i = 0; i < headers->count; i++) {
        if (!header_is_protocol(headers->items[i].name) ||
            holds_placeholder(headers->items[i].value))
            return false;
    }
    return true;
}

static const Node *bind_part(BinderStep *step, const Transaction *recorded,
                             const Transaction *answer, size_t part) {
    const Binder *binder = step->binder;
    Arena *arena = step->diff.arena;
    const Node *left =
        parsed_answers_get(binder->parsed, arena, recorded, part, ALL_LINES, binder->limit);
    const Node *right =
        answer == recorded ? left
        : answer ? parsed_answers_get(binder->parsed, arena, answer, part, ALL_LINES, binder->limit)
                 : NULL;
    Location root = location_of_part(answer_where(arena, part), left);
    if (left)
        bind_nodes(step, &root, left, right);
    return left;
}

// What a page has in common with the recording says nothing; a JSON id that it has does.
static void bind_same_body(BinderStep *step, const Transaction *recorded) {
    BoundBodies *bodies = step->binder->bodies;
    if (!byte_in(span_at(recorded->response->body, 0), "{["))
        return;
    uint64_t key = bodies ? bound_body_key(bodies, recorded, step->index) : 0;
    if (key && bound_bodies_have(bodies, key))
        return;
    step->may_bind_again = false;
    const Node *body = bind_part(step, recorded, recorded, ANSWER_BODY);
    if (key && body->content == CONTENT_JSON && !step->may_bind_again)
        bound_bodies_add(bodies, key, step->index);
}

bool binder_learn(const Binder *binder, uint64_t index, const Transaction *recorded,
                  const Transaction *answer) {
    if (!recorded->response)
        return false;
    g_auto(Arena) arena = {0};
    BinderStep step = begin_step(binder, index, recorded, &arena);
    g_autoptr(GHashTable) bound = binder->rebinds ? g_hash_table_new(NULL, NULL) : NULL;
    step.bound = bound;
    if (answer &&
        (!answer->response || answers_are_unrelated(recorded->response, answer->response)))
        answer = NULL;
    for (size_t part = 0; part < ANSWER_INTERIM + recorded->interim_count; part++) {
        if ((part == ANSWER_BODY && body_is_conversation(recorded)) ||
            (part == ANSWER_HEADERS && offers_nothing(&recorded->response->headers)) ||
            (part == ANSWER_TRAILERS && !recorded->response->trailers.count &&
             !message_is_grpc(recorded->response)))
            continue;
        bool is_same = answer && answers_agree(recorded, answer, part);
        if (is_same && part == ANSWER_BODY)
            bind_same_body(&step, recorded);
        else
            bind_part(&step, recorded, is_same ? recorded : answer, part);
    }
    return step.lost_secret;
}
