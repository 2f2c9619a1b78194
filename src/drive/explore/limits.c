#include "drive/explore/limits.h"

#include "drive/explore/vary.h"

enum {
    DIVISIONS = 8,
    MOST_AMOUNTS = 120 // of one place, for a limit that moves
};

typedef struct {
    int64_t amount;
    int status;
    Variation *variation; // NULL for the recorded request
} AskedAmount;

static int by_amount(const void *a, const void *b) {
    int64_t left = ((const AskedAmount *)a)->amount;
    int64_t right = ((const AskedAmount *)b)->amount;
    return (left > right) - (left < right);
}

static bool ask(Catalogue *catalogue, const Variation *like, int64_t amount, int64_t low,
                int64_t high) {
    return amount > low && amount < high &&
           vary_amount(catalogue, (Variation){like->step, "is near a limit", like->place,
                                              .round = ROUND_VALUES, .measure = like->measure,
                                              .amount = amount});
}

// People choose round limits, so those come before any halving.
static void ask_between(Catalogue *catalogue, const Variation *like, int64_t low, int64_t high) {
    static const int64_t binary[] = {32, 64, 128, 255, 1024, 4096, 32767, 65535};
    bool has_round = false;
    for (int64_t power = 1; power < high; power *= 10) {
        has_round |= ask(catalogue, like, power, low, high);
        has_round |= ask(catalogue, like, 2 * power, low, high);
        has_round |= ask(catalogue, like, 5 * power, low, high);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(binary); i++)
        has_round |= ask(catalogue, like, binary[i], low, high);
    ask(catalogue, like, low + 1, low, high);
    ask(catalogue, like, high - 1, low, high);
    for (int64_t i = 1; !has_round && i < DIVISIONS; i++)
        ask(catalogue, like, low + (high - low) * i / DIVISIONS, low, high);
}

static bool read_recorded(const Variation *like, int64_t *amount) {
    Span text = like->place->text;
    *amount = text.ptr ? g_utf8_strlen(text.ptr, (gssize)text.len) : 0;
    return text.ptr && (like->measure == MEASURE_LENGTH ||
                        g_ascii_string_to_signed(text.ptr, 10, 0, G_MAXINT32, amount, NULL));
}

void limits_narrow(Catalogue *catalogue, const Variation *latest) {
    const RequestPlace *place = latest->place;
    // An id or a password is right or wrong, and has no limit to find.
    if (place->is_secret || place->part == PART_PATH || survey_find_sent(latest->step, place->text))
        return;
    g_autoptr(GArray) probes = g_array_new(FALSE, FALSE, sizeof(AskedAmount));
    AskedAmount recorded = {.status = latest->step->status};
    if (read_recorded(latest, &recorded.amount))
        g_array_append_val(probes, recorded);
    for (guint i = 0; i < catalogue->variations->len; i++) {
        Variation *other = catalogue->variations->pdata[i];
        if (other->place != place)
            continue;
        // A text that must be one of a few words is refused at any length.
        bool is_refused_word = latest->measure == MEASURE_LENGTH && other->is_done &&
                               other->status != recorded.status &&
                               strcmp(other->family, UNKNOWN_WORD) == 0 && other->edit_count == 1;
        if (is_refused_word || (other->measure && !other->is_done))
            return;
        if (other->measure)
            g_array_append_val(probes, ((AskedAmount){other->amount, other->status, other}));
    }
    g_array_sort(probes, by_amount);
    for (guint i = 1; i < probes->len; i++) {
        const AskedAmount *pair = &g_array_index(probes, AskedAmount, i - 1);
        if (pair[0].status == pair[1].status)
            continue;
        if (pair[1].amount - pair[0].amount > 1 && probes->len < MOST_AMOUNTS)
            ask_between(catalogue, latest, pair[0].amount, pair[1].amount);
        for (size_t k = 0; k < 2 && pair[1].amount - pair[0].amount == 1; k++) {
            if (pair[k].variation)
                pair[k].variation->is_worth_saving = true;
        }
    }
}
