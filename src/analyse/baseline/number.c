#include "analyse/baseline/number.h"

#include "core/base/words.h"
#include "core/json/json.h"

#include <math.h>

enum {
    LONGEST_NUMBER = 63,
    LEAST_MARGIN = 10,
    WIDE = 100 // times the largest sample, give or take rounding
};

bool number_read(Span text, double *number, bool *has_unit) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ns", 1e-9}, {"us", 1e-6}, {"\xc2\xb5s", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"", 1}};
    size_t unit = 0;
    while (!span_ends_with(text, span_of_string(units[unit].name)))
        unit++;
    text.len -= strlen(units[unit].name);
    if (text.len > LONGEST_NUMBER || !(span_is_digits(text) || json_is_number(text)))
        return false;
    char copy[LONGEST_NUMBER + 1] = {0};
    *number = g_ascii_strtod(memcpy(copy, text.ptr, text.len), NULL) * units[unit].seconds;
    if (has_unit)
        *has_unit = units[unit].name[0] != '\0';
    return isfinite(*number);
}

// To so many leading digits, with `towards` floor or ceil.
static double rounded(double number, int digits, double (*towards)(double)) {
    if (number == 0)
        return 0;
    double unit = pow(10, floor(log10(fabs(number))) + 1 - digits);
    return towards(number / unit) * unit;
}

// A ttl that never reached its sibling's 1200 is not that constant.
static void stop_short_of_siblings(NumberRange *range, const NumberRange *seen,
                                   const Node *object) {
    for (const Node *sibling = object ? object->first : NULL; sibling; sibling = sibling->next) {
        double number = 0;
        if (node_is_container(sibling) || sibling->kind < NODE_NUMBER ||
            !number_read(sibling->text, &number, NULL) || !number_is_within(range, number))
            continue;
        if (number > seen->high)
            range->high = range->is_whole ? number - 1 : (number + seen->high) / 2;
        else if (number < seen->low)
            range->low = range->is_whole ? number + 1 : (number + seen->low) / 2;
    }
}

bool number_infer(NumberRange *range, NumberRange *seen, Observed numbers, NumberFacts facts) {
    *seen = (NumberRange){INFINITY, -INFINITY, true};
    FOR_EACH_OBSERVED(text, numbers) {
        double number = 0;
        bool has_unit = false;
        if (!number_read(*text, &number, &has_unit))
            return false;
        facts.is_duration |= has_unit;
        seen->is_whole &= !has_unit && span_until(*text, 0, ".eE") == text->len;
        seen->low = MIN(seen->low, number);
        seen->high = MAX(seen->high, number);
    }
    double size = MAX(fabs(seen->low), fabs(seen->high));
    double spread = seen->high - seen->low;
    range->is_whole = seen->is_whole && (facts.is_id || !facts.samples_are_few);
    if (facts.is_id || facts.is_duration || facts.only_grew || facts.samples_are_few ||
        spread > size / 10) {
        range->high = facts.is_id ? INFINITY : pow(10, round(log10(WIDE * size)));
        range->low = -range->high;
    } else {
        double margin = MAX(MAX(10 * spread, size / 10), LEAST_MARGIN);
        range->low = rounded(seen->low - margin, 2, floor);
        range->high = rounded(seen->high + margin, 2, ceil);
        stop_short_of_siblings(range, seen, facts.object);
    }
    range->low = seen->low >= 0 ? MAX(range->low, 0) : range->low;
    range->high = seen->high < 0 ? MIN(range->high, 0) : range->high;
    seen->low = rounded(seen->low, 1, floor);
    seen->high = rounded(seen->high, 1, ceil);
    return true;
}

bool number_is_within(const NumberRange *range, double number) {
    return range->low <= number && number <= range->high &&
           (!range->is_whole || number == floor(number));
}

bool name_is_duration(Span name) {
    return name_has_word(name, "took elapsed duration dur latency runtime uptime timing "
                               "milliseconds millis ms microseconds micros nanoseconds nanos");
}

bool durations_fit(Span expected, Period expected_time, Span actual, Period actual_time) {
    double numbers[2];
    bool has_unit = false;
    if (!number_read(expected, &numbers[0], &has_unit) || !number_read(actual, &numbers[1], NULL))
        return false;
    // The largest unit that fits the expected side; a bare whole number is no count of seconds.
    int64_t unit_ns = has_unit || !span_is_digits(expected) ? 1000000000 : 1000000;
    double took_ns = 1e3 * (double)(expected_time.to_us - expected_time.from_us);
    while (!has_unit && unit_ns > 1 &&
           (numbers[0] - (unit_ns <= 1000000)) * (double)unit_ns > took_ns)
        unit_ns /= 1000;
    double slack = has_unit || unit_ns > 1000000 ? 1e-3 : 1;
    return (numbers[0] - slack) * (double)unit_ns <= took_ns && numbers[1] >= 0 &&
           (numbers[1] - slack) * (double)unit_ns <=
               1e3 * (double)(actual_time.to_us - actual_time.from_us);
}
