#include "analyse/baseline/ids.h"

#include "analyse/baseline/form.h"

IdMap id_map_new(void) {
    return (IdMap){bindings_new(), bindings_new(), false};
}

void id_map_clear(IdMap *map) {
    g_clear_pointer(&map->forward, bindings_free);
    g_clear_pointer(&map->backward, bindings_free);
}

// A short constant whose name merely shares a word, as itemTypeId does with item, binds nothing.
static const Variable *find_conflict(const Bindings *bindings, Span value, Span own,
                                     const Meaning *meaning) {
    const Variable *variable = bindings_find(bindings, value, meaning);
    bool binds =
        variable && (value.len >= SHORT_VALUE || meaning_equal(&variable->meaning, meaning) ||
                     (variable->varies && variable->meaning.is_id == meaning->is_id));
    return binds && !span_equal(variable->own, own) ? variable : NULL;
}

static void enter(Bindings *bindings, Span value, Span own, const Meaning *meaning, bool varies) {
    Variable *variable =
        bindings_enter(bindings, value, value.len >= SHORT_VALUE ? &(Meaning){0} : meaning);
    if (!variable->own.ptr)
        bindings_bind(bindings, variable, own);
    variable->varies |= varies;
}

IdCheck id_map_bind(IdMap *map, IdPair pair, bool varies, Span *earlier) {
    Meaning meaning = MIN(pair.expected.len, pair.actual.len) < SHORT_VALUE
                          ? location_meaning(pair.location, pair.path)
                          : (Meaning){0};
    const Variable *other = find_conflict(map->forward, pair.expected, pair.actual, &meaning);
    if (other) {
        *earlier = other->own;
        return ID_HAS_ANOTHER;
    }
    if (find_conflict(map->backward, pair.actual, pair.expected, &meaning))
        return ID_IS_TAKEN;
    map->has_renamed |= !span_equal(pair.expected, pair.actual);
    enter(map->forward, pair.expected, pair.actual, &meaning, varies);
    enter(map->backward, pair.actual, pair.expected, &meaning, varies);
    return ID_BOUND;
}

void id_map_note(IdMap *map, Span expected, Span actual) {
    if (expected.len >= SHORT_VALUE)
        enter(map->forward, expected, actual, NULL, true);
}

static bool is_sent_back(const Recording *recording, const Location *location, Span path,
                         Span value) {
    if (!bindings_mention(recording->sent_back, value))
        return false;
    Meaning meaning = location_meaning(location, path);
    return bindings_find(recording->sent_back, value, &meaning) != NULL;
}

bool pair_is_id(const Recording *recording, IdPair pair) {
    // Cookies that merely happen to be equal, as a=1 and b=1, have one placeholder in a corpus.
    if (!pair.expected.len || text_is_signed(pair.actual) ||
        (location_is_in_cookie(pair.location) && pair.actual.len < SHORT_VALUE))
        return false;
    return location_is_named_id(pair.location) ||
           is_sent_back(recording, pair.location, pair.path, pair.expected);
}
