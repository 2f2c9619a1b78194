// A token that has moved is not known as a secret by its new name. So when an answer lacks a
// secret, whatever came instead and could be one is hidden.
#include "analyse/compare/judge.h"

#include "analyse/compare/words.h"
#include "decode/values/randomness.h"

static void note_lost(Judge *judge, const Place *place, const JsonNode *node) {
    bool is_whole = !tree_is_container(node) && secrecy_holds(&judge->expected, place, node->text);
    judge->lost_secret |= is_whole || (!tree_is_container(node) &&
                                       secrecy_is_within(judge->court->redactor, node->text));
    judge->lost_number |= is_whole && node->kind == JSON_KIND_NUMBER;
    for (const JsonNode *child = node->first; child; child = child->next) {
        Place inner = place_in(place, PLACE_MEMBER, child->key, 0);
        note_lost(judge, &inner, child);
    }
}

static void note_strangers(Judge *judge, const JsonNode *node) {
    if (!tree_is_container(node) && node->kind >= JSON_KIND_NUMBER)
        g_array_append_val(judge->strangers, node->text);
    for (const JsonNode *child = node->first; child; child = child->next)
        note_strangers(judge, child);
}

void judge_note_replaced(Judge *judge, const Place *place, const JsonNode *expected,
                         const JsonNode *actual) {
    if (expected)
        note_lost(judge, place, expected);
    if (actual)
        note_strangers(judge, actual);
}

void judge_note_unpaired_answer(Judge *judge) {
    const Message *actual = judge->actual.transaction->response;
    judge->lost_secret |= secrecy_is_in_answer(&judge->expected);
    g_array_append_val(judge->strangers, actual->body);
    for (size_t i = 0; i < actual->headers.count; i++)
        g_array_append_val(judge->strangers, actual->headers.items[i].value);
}

static bool could_be_secret(const Judge *judge, Span word) {
    if (looks_random(word))
        return true;
    if (!looks_like_credential(word) || reading_at_start(word).notation)
        return false;
    bool is_number = span_skip(word, 0, "0123456789.:-") == word.len;
    return !is_number || judge->lost_number;
}

void judge_hide_strangers(Judge *judge) {
    for (guint i = 0; judge->lost_secret && i < judge->strangers->len; i++) {
        for (Span rest = g_array_index(judge->strangers, Span, i), word;
             (word = words_take(&rest)).len;) {
            if (could_be_secret(judge, word))
                g_ptr_array_add(judge->court->suspects, span_dup(word));
        }
    }
    judge->lost_secret = judge->lost_number = false;
    g_array_set_size(judge->strangers, 0);
}
