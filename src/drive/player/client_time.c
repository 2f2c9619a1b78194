#include "drive/player/client_time.h"

#include "core/base/words.h"
#include "decode/document/words.h"

#define NEAR_US (3 * G_TIME_SPAN_SECOND)
#define FURTHEST_US (400 * G_TIME_SPAN_DAY)
#define SIGNATURE_WORDS "signature sig sign hmac mac"

static void find_signature(const Use *use, void *found) {
    *(bool *)found |= (use->value && name_has_word(use->value->name, SIGNATURE_WORDS)) ||
                      (word_is_among(use->field->name, "Authorization") &&
                       name_has_word(span_slice(use->text, 0, span_until(use->text, 0, " ")),
                                     SIGNATURE_WORDS " hawk"));
}

bool request_is_signed(const Transaction *transaction) {
    bool found = false;
    texts_of_message(transaction, ROLE_REQUEST, find_signature, &found);
    return found;
}

Span leading_time(Span text) {
    Time time = time_at_start(text);
    if (!time.notation) {
        size_t end = span_skip(text, 0, "0123456789.");
        end -= text.ptr[end - 1] == '.';
        time = is_word_byte(span_at(text, end)) ? time : time_of(span_slice(text, 0, end));
    }
    return span_slice(text, 0, time.resolution_us <= G_TIME_SPAN_SECOND ? time.len : 0);
}

typedef struct {
    UseVisitor visit;
    void *context;
} TimeSearch;

static void search_text(const Use *use, void *context) {
    const TimeSearch *search = context;
    if (header_is_validator(use->field->name) || (!use->value && use->field->part != PART_BODY))
        return;
    if (time_of(use->text).notation) {
        search->visit(use, search->context);
        return;
    }
    if (use->value && value_is_recoded(use->value))
        return;
    Use time = *use;
    for (size_t at = span_until(use->text, 0, "12"); at < use->text.len;
         at = span_until(use->text, at + 1, "12")) {
        bool is_inside =
            at && (is_word_byte(use->text.ptr[at - 1]) || use->text.ptr[at - 1] == '.');
        time.text = is_inside ? SPAN_ABSENT : leading_time(span_from(use->text, at));
        if (time.text.len)
            search->visit(&time, search->context);
    }
}

void times_of_field(const Transaction *transaction, const Field *field, UseVisitor visit,
                    void *context) {
    if (span_equal_nocase(field->name, SPAN("Date"))) {
        Layer layer = layer_plain(NULL, *field->bytes, ESCAPING_NONE);
        visit(&(Use){.field = field, .text = layer.text, .layer = &layer}, context);
    }
    if (span_find_byte(*field->bytes, '2') != SPAN_NOT_FOUND ||
        span_find_byte(*field->bytes, '1') != SPAN_NOT_FOUND || field_is_protobuf(field))
        texts_of_field(transaction, field, search_text, &(TimeSearch){visit, context});
}

typedef struct {
    const Transaction *transaction;
    SeenHashes *timeless;
    bool found;
} RequestTimes;

static void note_time(const Use *time G_GNUC_UNUSED, void *context) {
    ((RequestTimes *)context)->found = true;
}

static void look_for_time(const Field *field, void *context) {
    RequestTimes *times = context;
    if (!field_carries_values(field))
        return;
    uint64_t key = field->part == PART_HEADER && !field_is_protobuf(field)
                       ? span_hash(field->name) * 31 + span_hash(*field->bytes)
                       : 0;
    if (times->found || seen_hashes_has(times->timeless, key))
        return;
    times_of_field(times->transaction, field, note_time, times);
    if (!times->found)
        seen_hashes_add(times->timeless, key);
}

bool request_lacks_times(const Transaction *transaction, SeenHashes *timeless) {
    RequestTimes times = {transaction, timeless, false};
    fields_of_message(transaction->request, ROLE_REQUEST, look_for_time, &times);
    return !times.found;
}

// A time on the minute was typed by someone, and is near a round distance only by chance.
bool time_is_round_distance(Period time, int64_t sent_us) {
    int64_t distance_us = ABS(time.from_us - sent_us);
    int64_t unit_us =
        distance_us > G_TIME_SPAN_HOUR + NEAR_US ? G_TIME_SPAN_HOUR : G_TIME_SPAN_MINUTE;
    return distance_us < FURTHEST_US && (distance_us + NEAR_US) % unit_us <= 2 * NEAR_US &&
           (time.from_us % G_TIME_SPAN_MINUTE || distance_us <= NEAR_US);
}

// The last step that began before the time ended.
static size_t step_at(const Run *recorded, size_t position, Period time) {
    size_t low = 0;
    for (size_t high = position; low < high;) {
        size_t middle = high - (high - low) / 2;
        if (recorded->results[middle].time.from_us < time.to_us)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

bool client_time_append(GString *out, Span text, const Recording *recording, const Run *run,
                        size_t position, int64_t sent_us, int64_t now_us) {
    const StepResult *recorded = recording->answers->results;

    Time time = time_of(text);
    for (Reading reading = READING_UTC; time.notation && reading <= READING_LOCAL; reading++) {
        Period period;
        if (!time_period(&time, reading, sent_us, &period))
            continue;
        if (period.from_us <= sent_us && sent_us < period.to_us + G_TIME_SPAN_SECOND / 10)
            return time.resolution_us <= G_TIME_SPAN_DAY &&
                   time_append_moved(out, text, now_us - period.from_us);
        if (time.resolution_us > G_TIME_SPAN_SECOND)
            continue;
        size_t step = step_at(recording->answers, position, period);
        if (step < position && period.from_us < sent_us - NEAR_US &&
            period.to_us > recorded[0].time.from_us - NEAR_US)
            return time_append_moved(out, text,
                                     run->results[step].time.from_us - recorded[step].time.from_us);
        if (time_is_round_distance(period, sent_us))
            return time_append_moved(out, text, now_us - sent_us);
    }
    return false;
}
