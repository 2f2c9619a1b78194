// The endpoints on one screen. Where they are too many for a row each, those under one path share
// a row, and the largest such group is opened for as long as there is room.
#include "core/base/terminal.h"
#include "report/shapes.h"
#include "report/terminal/table.h"

#include <inttypes.h>

enum {
    MOST_STATUSES = 5,
    LONGEST_NAME = 52
};

// A group is a GPtrArray of Endpoint, in the order of the findings.
static const Endpoint *member(const GPtrArray *group, guint i) {
    return group->pdata[i];
}

static GPtrArray *groups_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

// The path up to the end of the segment that follows offset `at`.
static Span through_next_segment(Span path, size_t at) {
    return span_slice(path, 0, at < path.len ? span_until(path, at + 1, "/") : path.len);
}

// The whole segments that all of the group's paths begin with.
static Span common_path(const GPtrArray *group) {
    Span first = member(group, 0)->path;
    Span common = span_slice(first, 0, 0);
    while (common.len < first.len) {
        Span longer = through_next_segment(first, common.len);
        for (guint i = 1; i < group->len; i++) {
            if (!span_equal(through_next_segment(member(group, i)->path, common.len), longer))
                return common;
        }
        common = longer;
    }
    return common;
}

static bool has_one_path(const GPtrArray *group) {
    return span_equal(member(group, 0)->path, member(group, group->len - 1)->path);
}

// By the first segment that differs; or one by one, if none does.
static GPtrArray *split(const GPtrArray *group) {
    GPtrArray *parts = groups_new();
    g_autoptr(GHashTable) by_key = span_table_new(g_free, NULL);
    size_t common = common_path(group).len;
    for (guint i = 0; i < group->len; i++) {
        Span key = has_one_path(group) ? member(group, i)->name
                                       : through_next_segment(member(group, i)->path, common);
        GPtrArray *part = g_hash_table_lookup(by_key, &key);
        if (!part) {
            g_hash_table_insert(by_key, span_dup(key), part = g_ptr_array_new());
            g_ptr_array_add(parts, part);
        }
        g_ptr_array_add(part, group->pdata[i]);
    }
    return parts;
}

static uint64_t samples_of(const GPtrArray *group) {
    uint64_t samples = 0;
    for (guint i = 0; i < group->len; i++)
        samples += member(group, i)->request.samples;
    return samples;
}

static int largest_first(const void *a, const void *b) {
    const GPtrArray *left = *(GPtrArray *const *)a;
    const GPtrArray *right = *(GPtrArray *const *)b;
    return (left->len < right->len) - (left->len > right->len)
               ?: (samples_of(left) < samples_of(right)) - (samples_of(left) > samples_of(right));
}

static int by_path(const void *a, const void *b) {
    const Endpoint *left = member(*(GPtrArray *const *)a, 0);
    const Endpoint *right = member(*(GPtrArray *const *)b, 0);
    return span_compare(left->path, right->path) ?: span_compare(left->name, right->name);
}

// A group with most of the endpoints is opened even without room: its one row would say nothing.
static bool open_a_group(GPtrArray *groups, guint total) {
    g_ptr_array_sort(groups, largest_first);
    for (guint i = 0; i < MIN(groups->len, SHAPES_SUMMARY_ROWS); i++) {
        const GPtrArray *group = groups->pdata[i];
        g_autoptr(GPtrArray) parts = split(group);
        if (parts->len > 1 &&
            (groups->len - 1 + parts->len <= SHAPES_SUMMARY_ROWS || group->len > total / 2)) {
            g_ptr_array_remove_index(groups, i);
            g_ptr_array_extend_and_steal(groups, g_steal_pointer(&parts));
            return true;
        }
    }
    return false;
}

static int by_number(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

static void add_statuses(Table *table, const GPtrArray *group) {
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(int));
    for (guint i = 0; i < group->len; i++) {
        const GPtrArray *outcomes = member(group, i)->outcomes;
        for (guint k = 0; k < outcomes->len; k++) {
            int status = MAX(((const StatusShape *)outcomes->pdata[k])->status, NO_STATUS);
            g_array_append_val(all, status);
        }
    }
    g_array_sort(all, by_number);
    const int *statuses = (const int *)all->data;
    g_autoptr(GString) cell = g_string_new(NULL);
    for (guint i = 0, shown = 0; i < all->len && shown <= MOST_STATUSES; i++) {
        if (i && statuses[i] == statuses[i - 1])
            continue;
        g_string_append(cell, shown ? " " : "");
        if (++shown > MOST_STATUSES)
            g_string_append(cell, "...");
        else if (statuses[i] == NO_STATUS)
            g_string_append(cell, "none");
        else
            g_string_append(cell, status_name(statuses[i]).text);
    }
    table_add(table, TEXT_PLAIN, span_of_buffer(cell));
}

static void add_row(Table *table, const GPtrArray *group, bool is_the_rest) {
    g_autoptr(GString) name = g_string_new(NULL);
    if (!is_the_rest)
        span_append(name, group->len == 1 ? member(group, 0)->name : common_path(group));
    if (name->len > LONGEST_NAME)
        g_string_append(g_string_truncate(name, LONGEST_NAME - strlen("...")), "...");
    if (is_the_rest)
        g_string_printf(name, "and %u more endpoints", group->len);
    else if (group->len > 1)
        g_string_append_printf(name, "%s  (%u endpoints)", has_one_path(group) ? "" : "*",
                               group->len);
    table_printf(table, TEXT_FAINT, "%" PRIu64, samples_of(group));
    table_add(table, TEXT_CYAN, span_of_buffer(name));
    add_statuses(table, group);
}

static void append_table(GString *out, GPtrArray *endpoints, bool colour) {
    g_autoptr(GPtrArray) groups = groups_new();
    g_ptr_array_add(groups, g_ptr_array_ref(endpoints));
    while (open_a_group(groups, endpoints->len))
        continue;
    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    for (guint i = SHAPES_SUMMARY_ROWS - 1; groups->len > SHAPES_SUMMARY_ROWS && i < groups->len;
         i++)
        g_ptr_array_extend(rest, groups->pdata[i], NULL, NULL);
    if (rest->len)
        g_ptr_array_set_size(groups, SHAPES_SUMMARY_ROWS - 1);
    g_ptr_array_sort(groups, by_path);

    Table table = {.columns = {{.right = true}}, .column_count = 3, .colour = colour};
    table_add(&table, TEXT_BOLD, SPAN("SAMPLES"));
    table_add(&table, TEXT_BOLD, SPAN("ENDPOINT"));
    table_add(&table, TEXT_BOLD, SPAN("STATUSES"));
    for (guint i = 0; i < groups->len; i++)
        add_row(&table, groups->pdata[i], false);
    if (rest->len)
        add_row(&table, rest, true);
    table_flush(&table, out, "  ");
}

void shapes_print_summary(Printer *printer, const Shapes *shapes) {
    GString *out = output_buffer(printer->output);
    const ShapeModel *findings = shapes_findings(shapes);
    g_string_append_printf(out, "%u endpoint%s in %" PRIu64 " transaction%s\n",
                           findings->endpoints->len, plural(findings->endpoints->len),
                           findings->transactions, plural(findings->transactions));
    if (!findings->endpoints->len)
        return;
    append_table(out, findings->endpoints, printer->colour);
    g_string_append_printf(out, "%u state link%s and %u state change%s\n", findings->links->len,
                           plural(findings->links->len), findings->changes->len,
                           plural(findings->changes->len));
}
