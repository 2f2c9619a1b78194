#include "decode/time/pattern.h"

const char *const month_names[] = {"January",   "February", "March",    "April",
                                   "May",       "June",     "July",     "August",
                                   "September", "October",  "November", "December"};
const char *const weekday_names[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                     "Thursday", "Friday", "Saturday"};

// A word and what it counts.
typedef struct {
    const char *word;
    int value;
} TimeWord;

// In minutes east of Greenwich.
static const TimeWord zones[] = {
    {"UTC", 0},    {"GMT", 0},     {"UT", 0},      {"Z", 0},      {"WET", 0},
    {"WEST", 60},  {"BST", 60},    {"CET", 60},    {"CEST", 120}, {"EET", 120},
    {"EEST", 180}, {"SAST", 120},  {"MSK", 180},   {"IST", 330},  {"HKT", 480},
    {"SGT", 480},  {"AWST", 480},  {"JST", 540},   {"KST", 540},  {"AEST", 600},
    {"AEDT", 660}, {"NZST", 720},  {"NZDT", 780},  {"EDT", -240}, {"EST", -300},
    {"CDT", -300}, {"CST", -360},  {"MDT", -360},  {"MST", -420}, {"PDT", -420},
    {"PST", -480}, {"AKDT", -480}, {"AKST", -540}, {"HST", -600}, {0}};
// In seconds. Each may have an s after it.
static const TimeWord units[] = {
    {"second", 1},   {"sec", 1},         {"s", 1},         {"minute", 60},  {"min", 60},
    {"m", 60},       {"hour", 3600},     {"hr", 3600},     {"h", 3600},     {"day", 86400},
    {"d", 86400},    {"week", 604800},   {"wk", 604800},   {"w", 604800},   {"month", 2629746},
    {"mo", 2629746}, {"year", 31556952}, {"yr", 31556952}, {"y", 31556952}, {0}};
static const TimeWord days_back[] = {{"yesterday", 1}, {"today", 0}, {"tomorrow", -1}, {0}};
static const TimeWord named_hours[] = {{"midnight", 0}, {"noon", 12}, {0}};

static Span rest_of(const TimeScan *scan) {
    return span_from(scan->text, scan->at);
}

// How many bytes at the start of `rest` are an escaped spelling of `mark`.
static size_t escaped_len(Span rest, char mark) {
    static const char *const spaces[] = {"\u00a0", "\u202f",  "\u2009",  "&nbsp;",
                                         "%C2%A0", "\\u00a0", "\\u202f", "%E2%80%AF"};
    for (size_t i = 0; mark == ' ' && i < G_N_ELEMENTS(spaces); i++) {
        if (span_starts_with_nocase(rest, span_of_string(spaces[i])))
            return strlen(spaces[i]);
    }
    if (mark == '/' && span_starts_with(rest, SPAN("\\/")))
        return 2;
    size_t at = rest.ptr[0] == '%' ? 1 : span_starts_with(rest, SPAN("\\u00")) ? 4 : 0;
    return at && g_ascii_xdigit_value(span_at(rest, at)) == mark / 16 &&
                   g_ascii_xdigit_value(span_at(rest, at + 1)) == mark % 16
               ? at + 2
               : 0;
}

static bool take_literal(TimeScan *scan, char literal) {
    char byte = span_at(scan->text, scan->at);
    size_t len = byte == literal || (g_ascii_isupper(byte) && byte + ('a' - 'A') == literal);
    // A plus is a space only near other escapes: 2026-12-27+01:00 is a date and its zone.
    if (byte == '+' && literal == ' ')
        len = span_find_byte(span_slice(scan->text, 0, MIN(scan->text.len, 24)), '%') !=
              SPAN_NOT_FOUND;
    else if (!len && byte_in(byte, "%\\&\xc2\xe2"))
        len = escaped_len(rest_of(scan), literal);
    scan->at += len;
    return len;
}

static bool take_digits(TimeScan *scan, size_t fewest, size_t most, int *number) {
    size_t start = scan->at;
    for (*number = 0; scan->at - start < most && g_ascii_isdigit(span_at(scan->text, scan->at));)
        *number = *number * 10 + (scan->text.ptr[scan->at++] - '0');
    return scan->at - start >= fewest;
}

static Span take_letters(TimeScan *scan) {
    size_t start = scan->at;
    while (scan->at - start <= strlen("Wednesday") &&
           g_ascii_isalpha(span_at(scan->text, scan->at)))
        scan->at++;
    return span_slice(scan->text, start, scan->at);
}

static bool find_word(Span word, const TimeWord *words, int *value) {
    for (; word.len && words->word; words++) {
        if (span_equal_nocase(word, span_of_string(words->word))) {
            *value = words->value;
            return true;
        }
    }
    return false;
}

// Gives its place in `names`, counted from 1.
static bool take_name(TimeScan *scan, const char *const *names, int count, bool is_short,
                      int *place) {
    Span word = take_letters(scan);
    for (int i = 0; i < count && word.len >= 3 && (word.len == 3 || !is_short); i++) {
        if (!span_same_letters(word.ptr, names[i], 3))
            continue;
        Span name = span_of_string(names[i]);
        *place = i + 1;
        return span_starts_with_nocase(name, word) &&
               (names == weekday_names || word.len == 3 || word.len == name.len ||
                span_equal_nocase(word, SPAN("Sept")));
    }
    return false;
}

static bool take_offset(TimeScan *scan, bool of_real_zone) {
    int sign = take_literal(scan, '+') ? 1 : take_literal(scan, '-') ? -1 : 0;
    int hours = 0;
    int minutes = 0;
    if (!sign || !take_digits(scan, 1, 2, &hours))
        return false;
    size_t end = scan->at;
    take_literal(scan, ':');
    if (!take_digits(scan, 2, 2, &minutes)) {
        if (of_real_zone)
            return false;
        scan->at = end;
        minutes = 0;
    }
    scan->fields.offset_s = sign * (hours * 60 + minutes) * 60;
    scan->fields.has_zone = scan->has_offset = true;
    return minutes < 60 && (of_real_zone ? hours <= 14 && minutes % 15 == 0 : hours < 24);
}

static bool take_zone_name(TimeScan *scan) {
    Span word = take_letters(scan);
    int minutes = 0;
    if (!find_word(word, zones, &minutes) || (word.len > 1 && g_ascii_islower(word.ptr[1])))
        return false;
    if (!scan->has_offset)
        scan->fields.offset_s = minutes * 60;
    return scan->fields.has_zone = true;
}

// Such as "(Central European Standard Time)" or "(CET)".
static bool take_zone_comment(TimeScan *scan) {
    Span rest = rest_of(scan);
    rest.len = span_until(span_slice(rest, 0, MIN(rest.len, 64)), 0, ")");
    int minutes = 0;
    scan->at += rest.len;
    return span_at(rest, 0) == '(' && take_literal(scan, ')') &&
           (span_ends_with(rest, SPAN(" Time")) || find_word(span_from(rest, 1), zones, &minutes));
}

static bool reach(TimeScan *scan, int64_t resolution_us) {
    if (!scan->resolution_us || resolution_us < scan->resolution_us)
        scan->resolution_us = resolution_us;
    return true;
}

static bool take_fraction(TimeScan *scan) {
    size_t start = scan->at;
    int scale = 1;
    if (!take_digits(scan, 1, 6, &scan->fields.microsecond))
        return false;
    for (size_t digits = scan->at - start; digits < 6; digits++)
        scale *= 10;
    scan->fields.microsecond *= scale;
    scan->at = span_skip(scan->text, scan->at, "0123456789");
    return reach(scan, scale);
}

static bool take_half_day(TimeScan *scan) {
    TimeFields *fields = &scan->fields;
    bool is_late = take_literal(scan, 'p');
    if ((!is_late && !take_literal(scan, 'a')) || !pattern_scan(scan, "(m$|.m$[.])") ||
        fields->hour > 12)
        return false;
    fields->hour = fields->hour % 12 + 12 * is_late;
    return true;
}

static bool take_unit(TimeScan *scan) {
    Span word = take_letters(scan);
    int seconds = 0;
    word.len -= word.len > strlen("ms") && g_ascii_tolower(word.ptr[word.len - 1]) == 's';
    if (!find_word(word, units, &seconds))
        return false;
    int64_t unit_us = seconds * SECOND_US;
    int64_t amount_us = scan->quantity * unit_us;
    TimeFields *fields = &scan->fields;
    // Months differ in length, so "1 month, 2 weeks" is out by more than a week.
    int64_t uneven_us = fields->distance_us >= MONTH_US ? 5 * DAY_US : 0;
    fields->distance_us += scan->is_bound ? 0 : amount_us;
    fields->margin_us = (scan->is_bound ? MAX(amount_us, MINUTE_US) : unit_us) + uneven_us;
    return reach(scan, unit_us);
}

static bool take_quantity(TimeScan *scan) {
    if (take_digits(scan, 1, 4, &scan->quantity))
        return true;
    static const TimeWord words[] = {{"a", 1}, {"an", 1}, {"one", 1}, {"few", 10}, {0}};
    return find_word(take_letters(scan), words, &scan->quantity);
}

static bool take_year(TimeScan *scan, char code) {
    int *year = &scan->fields.year;
    size_t digits = code == 'X' ? 2 : 4;
    if (*year != NO_YEAR || !take_digits(scan, digits, digits, year))
        return false;
    if (code == 'X')
        *year += *year < 70 ? 2000 : 1900;
    return (code != 'V' || (*year >= 1900 && *year <= 2200)) && reach(scan, 366 * DAY_US);
}

static bool take_field(TimeScan *scan, char code) {
    TimeFields *fields = &scan->fields;
    size_t fewest = byte_in(code, "LEAG") ? 1 : 2;
    int days = 0;
    fields->has_month |= byte_in(code, "MLNB");
    fields->has_day |= byte_in(code, "DEA");
    fields->has_hour |= byte_in(code, "HGK");
    switch (code) {
    case 'Y':
    case 'V':
    case 'X':
        return take_year(scan, code);
    case 'M':
    case 'L':
        return take_digits(scan, fewest, 2, &fields->month) && reach(scan, 31 * DAY_US);
    case 'N':
    case 'B':
        return take_name(scan, month_names, 12, code == 'B', &fields->month) &&
               reach(scan, 31 * DAY_US);
    case 'D':
    case 'E':
    case 'A':
        scan->at += code == 'A' && span_at(scan->text, scan->at) == ' ';
        return take_digits(scan, fewest, 2, &fields->day) && reach(scan, DAY_US);
    case 'H':
    case 'G':
        return take_digits(scan, fewest, 2, &fields->hour) && reach(scan, HOUR_US);
    case 'I':
        return take_digits(scan, 2, 2, &fields->minute) && reach(scan, MINUTE_US);
    case 'S':
        return take_digits(scan, 2, 2, &fields->second) && reach(scan, SECOND_US);
    case 'F':
        return take_fraction(scan);
    case 'W':
    case 'J':
        return take_name(scan, weekday_names, 7, code == 'J', &fields->weekday);
    case 'P':
        return take_half_day(scan);
    case 'K':
        return find_word(take_letters(scan), named_hours, &fields->hour) && reach(scan, MINUTE_US);
    case 'Z':
        return take_zone_name(scan);
    case 'O':
    case 'R':
        return take_offset(scan, code == 'R');
    case 'C':
        return take_zone_comment(scan);
    case 'T':
        if (!find_word(take_letters(scan), days_back, &days))
            return false;
        fields->distance_us = days * DAY_US;
        return reach(scan, fields->margin_us = DAY_US);
    case 'Q':
        return take_quantity(scan);
    case 'U':
        return take_unit(scan);
    case '<':
        return scan->is_bound = true;
    case '>':
        return scan->is_ahead = true;
    case '~':
        return fields->may_swap = true;
    case '$':
        return !g_ascii_isalnum(span_at(scan->text, scan->at));
    default:
        return take_literal(scan, code);
    }
}

// The "|" or closing bracket that ends the alternative at `pattern`.
static const char *end_of_alternative(const char *pattern) {
    for (int depth = 0; depth || !byte_in(*pattern, "|)]"); pattern++)
        depth += byte_in(*pattern, "([") - byte_in(*pattern, ")]");
    return pattern;
}

bool pattern_scan(TimeScan *scan, const char *pattern) {
    for (; *pattern && !byte_in(*pattern, "|)]"); pattern++) {
        size_t start = scan->at;
        if (!byte_in(*pattern, "([")) {
            if (!take_field(scan, *pattern))
                return false;
            if (scan->marks && byte_in(*pattern, "YVXMBDEAHGISFWJ"))
                scan->marks[scan->mark_count++] =
                    (TimeMark){*pattern, span_slice(scan->text, start, scan->at)};
            continue;
        }
        const TimeScan before = *scan;
        bool fits = false;
        do {
            if (!fits && !(fits = pattern_scan(scan, pattern + 1)))
                *scan = before;
        } while (*(pattern = end_of_alternative(pattern + 1)) == '|');
        if (!fits && *pattern == ')')
            return false;
    }
    return true;
}
