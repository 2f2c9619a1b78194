// The forms that times are written in, and writing one again.
#include "decode/time/notation.h"

#include "core/base/words.h"

#include <time.h>

// pattern.h explains the letters. A comma starts no fraction: in a CSV it starts the next value.
#define SECONDS "[:S[.F]]"
#define ATTACHED_ZONE "Z$|O$"
#define SPACED_ZONE " Z[O]$[ C]| R$[ Z$| O$| C]"
#define CLOCK "(G:I" SECONDS "[[ ]P]|G[.I][ ]P|K)[Z$|" SPACED_ZONE "]$"
#define AT_CLOCK "(, at | at |, | - | @ | )" CLOCK
#define WEEKDAY "[W[.][,] ]"
#define DAY "A[st|nd|rd|th]"
#define MONTH_FIRST "N[.](-E-V| " DAY "$[[,] V$])$"
#define DAY_FIRST "E[st|nd|rd|th]( of |. | |-|/)N$[[.][,] V$|(-|/)(V$|X$)]"
#define AMOUNT "Q[ ]U"
#define AMOUNTS                                                                                    \
    "[about |over |almost |nearly |more than ]((less than |under |half |a )<" AMOUNT "|" AMOUNT    \
    ")"                                                                                            \
    "[[,][ and][ ]" AMOUNT "[[,][ and][ ]" AMOUNT "]]"

enum {
    EPOCH_DIGITS = 10, // of its seconds
    REMEMBERED_TEXTS = 256,
    LONGEST_REMEMBERED = 64
};

typedef struct {
    Notation notation;
    const char *pattern;
} TimeForm;

// The longest that fits is taken, and of equals the first.
static const TimeForm forms[] = {
    {NOTATION_ISO, "Y-M-DtH:I" SECONDS "(" ATTACHED_ZONE "|" SPACED_ZONE ")"},
    {NOTATION_ISO_LOCAL, "Y-M-DtH:I" SECONDS},
    {NOTATION_SQL, "Y-M-D G:I" SECONDS "[" ATTACHED_ZONE "|" SPACED_ZONE "]"},
    {NOTATION_ISO_BASIC, "YMD(tHI[S[.F]][" ATTACHED_ZONE "]|(-|_)HIS[Z$])"},
    {NOTATION_ISO_BASIC, "Y-M-D(_|-|t)H(IS|(-|.|_|:)I[(-|.|_|:)S])[[(-|.)F]Z$]"},
    {NOTATION_DATE, "Y-M-D"},
    {NOTATION_HTTP, "(J, |W, )E-B-(Y|X) H:I[:S] (Z[O]$|O$)"},
    {NOTATION_HTTP, "J, E B (Y|X) H:I[:S] (Z[O]$|O$)[ C]"},
    {NOTATION_HTTP, "E B Y H:I:S (gmt$|R$)"},
    {NOTATION_HTTP, "J B A H:I:S Y"},
    {NOTATION_NUMERIC, WEEKDAY "V(/L/E|-L-E|.M.D)$[" AT_CLOCK "]"},
    {NOTATION_NUMERIC, WEEKDAY "~L/E/(V|X)$[" AT_CLOCK "]"},
    {NOTATION_NUMERIC, WEEKDAY "~E(.L.V|. L. V|-L-V)$[" AT_CLOCK "]"},
    {NOTATION_NUMERIC, WEEKDAY "~D(.M.|-M-)X" AT_CLOCK}, // alone, it is a version
    {NOTATION_WORDS, WEEKDAY MONTH_FIRST "[" AT_CLOCK "[ V$[" SPACED_ZONE "]]]"},
    {NOTATION_WORDS, WEEKDAY DAY_FIRST "[:" CLOCK "|" AT_CLOCK "| X" AT_CLOCK "]"},
    {NOTATION_WORDS, "V(-N-E|/N/E| N E)$[" AT_CLOCK "]"},
    {NOTATION_WORDS, "N[.][,] V"},
    {NOTATION_WORDS, CLOCK "(, | on | )" WEEKDAY "(" MONTH_FIRST "|" DAY_FIRST ")"},
    {NOTATION_OF_DAY, CLOCK},
    {NOTATION_RELATIVE, "(in >" AMOUNTS "|" AMOUNTS " (ago|from now>))"},
    {NOTATION_RELATIVE, "(last |next >)U"},
    {NOTATION_RELATIVE, "T$[" AT_CLOCK "]"},
    {NOTATION_RELATIVE, "(just now|right now|[a few |a ]moment[s] ago|seconds ago)"},
    {0}};

// Inside a text, these would be ordinary words and numbers.
static const TimeForm whole_forms[] = {
    {NOTATION_RELATIVE, "now"}, {NOTATION_YEAR, "V"}, {NOTATION_ISO_BASIC, "VMD[HI[S]]"}, {0}};

static struct tm calendar_of(const TimeFields *fields, int64_t later_s) {
    time_t seconds = timegm(&(struct tm){.tm_year = fields->year - 1900,
                                         .tm_mon = fields->month - 1,
                                         .tm_mday = fields->day,
                                         .tm_hour = fields->hour,
                                         .tm_min = fields->minute,
                                         .tm_sec = fields->second}) +
                     later_s;
    struct tm calendar = {0};
    gmtime_r(&seconds, &calendar);
    return calendar;
}

static bool is_possible(const TimeFields *fields, Notation notation) {
    bool ends_day = fields->hour == 24 && !fields->minute && !fields->second && fields->has_day;
    if ((fields->hour > 23 && !ends_day) || fields->minute > 59 || fields->second > 60)
        return false;
    if (!fields->has_month)
        return true;
    if (!is_date(fields->year, fields->month, fields->has_day ? fields->day : 1))
        return fields->may_swap && is_date(fields->year, fields->day, fields->month);
    return notation != NOTATION_WORDS || !fields->weekday || fields->year == NO_YEAR ||
           calendar_of(fields, 0).tm_wday + 1 == fields->weekday;
}

// As 1.2.2026.5 or 00:11:22:aa do, after what could be a time.
static bool runs_on(Span text, size_t end) {
    char next = span_at(text, end + 1);
    return g_ascii_isdigit(text.ptr[end - 1]) &&
           ((span_at(text, end) == '.' && g_ascii_isdigit(next)) ||
            (span_at(text, end) == ':' && g_ascii_isxdigit(next)));
}

static bool is_for_people(Notation notation) {
    return notation >= NOTATION_NUMERIC && notation <= NOTATION_YEAR;
}

static TimeScan scan_start(Span text) {
    return (TimeScan){.text = text, .fields.year = NO_YEAR, .quantity = 1};
}

// Refuses most words and numbers, without a look at the forms.
static bool may_start_time(Span text) {
    size_t digits = span_skip(span_slice(text, 0, MIN(text.len, 9)), 0, "0123456789");
    if (digits)
        return (digits <= 4 || digits == 8) &&
               (g_ascii_isalpha(span_at(text, digits)) ||
                byte_in(span_at(text, digits), " -/.:_%+&\\\xc2\xe2"));
    size_t letters = 0;
    while (letters < 3 && g_ascii_isalpha(span_at(text, letters)))
        letters++;
    return word_is_among(span_slice(text, 0, letters),
                         "jan feb mar apr may jun jul aug sep oct nov dec sun mon tue wed thu fri "
                         "sat noo mid tod tom yes las nex jus rig mom sec abo ove alm nea mor les "
                         "und hal one few a an in");
}

// The same for `whole_forms`. A letter of "now" may be escaped.
static bool may_be_whole_form(Span text) {
    uint64_t century = 0;
    if (!g_ascii_isdigit(span_at(text, 0)))
        return byte_in(span_at(text, 0), "nN%\\");
    return (text.len == 4 || text.len == 8 || text.len == 12 || text.len == 14) &&
           span_to_uint64(span_slice(text, 0, 2), &century) && century >= 19 && century <= 22;
}

static Time read_forms(Span text, const TimeForm *forms_tried, const char **pattern) {
    Time time = {0};
    size_t furthest = 0;
    for (const TimeForm *form = forms_tried; form->pattern && time.len < text.len; form++) {
        TimeScan scan = scan_start(text);
        if (!pattern_scan(&scan, form->pattern) || scan.at <= time.len)
            continue;
        furthest = MAX(furthest, scan.at);
        if (!pattern_scan(&scan, "$"))
            continue;
        time = (Time){form->notation, scan.at, scan.resolution_us, scan.fields};
        time.fields.distance_us *= scan.is_ahead ? -1 : 1;
        if (!time.resolution_us) // "just now"
            time.resolution_us = time.fields.margin_us = MINUTE_US;
        *pattern = form->pattern;
    }
    // What follows must not change the notation, as the .0a of 09:46:01.0a would by passing for a
    // fraction in the form that fits best.
    if (time.notation && furthest > time.len)
        time = read_forms(span_slice(text, 0, time.len), forms_tried, pattern);
    bool is_time = time.notation && is_possible(&time.fields, time.notation) &&
                   !(is_for_people(time.notation) && runs_on(text, time.len));
    return is_time ? time : (Time){0};
}

// The same few short texts come again and again: a host, a version, the date of this second.
static Time read_any_form(Span text, const char **pattern) {
    static _Thread_local struct {
        uint64_t hash;
        Time time;
        const char *pattern;
    } remembered[REMEMBERED_TEXTS];
    if (!may_start_time(text))
        return (Time){0};
    if (text.len > LONGEST_REMEMBERED)
        return read_forms(text, forms, pattern);
    uint64_t hash = span_hash(text);
    __auto_type slot = &remembered[hash % REMEMBERED_TEXTS];
    if (slot->hash != hash)
        slot->time = read_forms(text, forms, &slot->pattern);
    slot->hash = hash;
    *pattern = slot->pattern;
    return slot->time;
}

static Time read_epoch(Span text) {
    const uint64_t year_2201 = 7289654400;
    size_t digits = span_skip(text, 0, "0123456789");
    uint64_t seconds = 0;
    if (digits < EPOCH_DIGITS || digits > EPOCH_DIGITS + 9 || (digits - EPOCH_DIGITS) % 3 ||
        text.ptr[0] == '0' ||
        (digits < text.len &&
         (text.ptr[digits] != '.' || !span_is_digits(span_from(text, digits + 1)))) ||
        !span_to_uint64(span_slice(text, 0, EPOCH_DIGITS), &seconds) || seconds >= year_2201)
        return (Time){0};
    Time time = {(Notation)(NOTATION_SECONDS + (digits - EPOCH_DIGITS) / 3),
                 text.len,
                 SECOND_US,
                 {.epoch_us = (int64_t)seconds * SECOND_US}};
    for (size_t at = EPOCH_DIGITS; at < text.len && time.resolution_us > 1; at++) {
        if (at != digits)
            time.fields.epoch_us += (text.ptr[at] - '0') * (time.resolution_us /= 10);
    }
    return time;
}

static Time read_whole(Span text, const char **pattern) {
    Time time = read_epoch(text);
    if (!time.notation)
        time = read_any_form(text, pattern);
    if (time.len != text.len && may_be_whole_form(text))
        time = read_forms(text, whole_forms, pattern);
    return time.len == text.len ? time : (Time){0};
}

Time time_at_start(Span text) {
    const char *pattern = NULL;
    return read_any_form(text, &pattern);
}

// The answers of one second have the same Date, and a comparison reads each several times.
Time time_of(Span text) {
    static _Thread_local struct {
        char text[sizeof "Sun, 27 Dec 2026 09:46:01 GMT"];
        Time time;
    } recent[4];
    static _Thread_local unsigned reads;
    // Most values that are asked about end here.
    if (text.len < EPOCH_DIGITS && !may_start_time(text) && !may_be_whole_form(text))
        return (Time){0};
    bool fits = text.len && text.len <= sizeof recent->text;
    for (size_t i = 0; fits && i < G_N_ELEMENTS(recent); i++) {
        if (span_equal_short(text, (Span){recent[i].text, recent[i].time.len}))
            return recent[i].time;
    }
    const char *pattern = NULL;
    Time time = read_whole(text, &pattern);
    if (fits && time.notation) {
        size_t oldest = reads++ % G_N_ELEMENTS(recent);
        memcpy(recent[oldest].text, text.ptr, text.len);
        recent[oldest].time = time;
    }
    return time;
}

// Appends `text` with the `count` digits of `number` in place of its first, as far as it has any.
static void append_digits(GString *out, Span text, int64_t number, int count) {
    char digits[24];
    g_snprintf(digits, sizeof digits, "%0*" G_GINT64_FORMAT, count, number);
    const char *digit = digits;
    for (size_t at = 0; at < text.len; at++)
        g_string_append_c(out, *digit && text.ptr[at] != '.' ? *digit++ : text.ptr[at]);
}

static void append_field(GString *out, TimeMark mark, const struct tm *time, int microsecond) {
    int year = time->tm_year + 1900;
    const int numbers[] = {year,          year,          year % 100,    time->tm_mon + 1,
                           time->tm_mday, time->tm_mday, time->tm_mday, time->tm_hour,
                           time->tm_hour, time->tm_min,  time->tm_sec};
    static const char codes[] = "YVXMDEAHGIS";
    const char *code = strchr(codes, mark.code);
    if (code) {
        bool by_spaces = mark.code == 'A' && mark.text.ptr[0] != '0';
        g_string_append_printf(out, by_spaces ? "%*d" : "%0*d", (int)mark.text.len,
                               numbers[code - codes]);
    } else if (mark.code == 'F') {
        append_digits(out, mark.text, microsecond, 6);
    } else {
        const char *name =
            mark.code == 'B' ? month_names[time->tm_mon] : weekday_names[time->tm_wday];
        g_string_append_len(out, name, mark.text.len == 3 ? 3 : -1);
    }
}

bool time_append_moved(GString *out, Span text, int64_t by_us) {
    const char *pattern = NULL;
    Time time = read_whole(text, &pattern);
    if (!time.notation || is_for_people(time.notation))
        return false;
    if (notation_is_number(time.notation)) {
        int64_t moved_us = time.fields.epoch_us + by_us;
        bool fits = moved_us >= 1000000000 * SECOND_US && moved_us < 10000000000 * SECOND_US;
        if (fits)
            append_digits(out, text, moved_us, 16);
        return fits;
    }
    int64_t later_us = time.fields.microsecond + by_us;
    int microsecond = (int)((later_us % SECOND_US + SECOND_US) % SECOND_US);
    struct tm moved = calendar_of(&time.fields, (later_us - microsecond) / SECOND_US);
    if (moved.tm_year < -1900 || moved.tm_year > 9999 - 1900)
        return false;
    TimeMark marks[MAX_TIME_MARKS];
    TimeScan scan = scan_start(text);
    scan.marks = marks;
    pattern_scan(&scan, pattern);
    const char *copied = text.ptr;
    for (const TimeMark *mark = marks; mark < marks + scan.mark_count; mark++) {
        g_string_append_len(out, copied, mark->text.ptr - copied);
        append_field(out, *mark, &moved, microsecond);
        copied = mark->text.ptr + mark->text.len;
    }
    g_string_append_len(out, copied, text.ptr + text.len - copied);
    return true;
}
