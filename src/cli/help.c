#include "cli/help.h"

#include "core/base/output.h"

enum {
    PAGE_WIDTH = 80,
    OPTION_COLUMN = 26
};

// Continues a line that is `indent` columns long, and indents the following lines to match.
static void append_wrapped(GString *page, Span text, size_t indent) {
    for (Span line; span_split(&text, '\n', &line);) {
        size_t column = indent;
        for (Span word; span_split(&line, ' ', &word);) {
            if (column > indent && column + 1 + word.len > PAGE_WIDTH) {
                g_string_append_printf(page, "\n%*s", (int)indent, "");
                column = indent;
            } else if (column > indent) {
                g_string_append_c(page, ' ');
                column++;
            }
            span_append(page, word);
            column += word.len;
        }
        g_string_append_c(page, '\n');
    }
}

static void append_option(GString *page, const GOptionEntry *option) {
    g_autoptr(GString) flag = g_string_new("  ");
    if (option->short_name)
        g_string_append_printf(flag, "-%c, ", option->short_name);
    g_string_append_printf(flag, "--%s", option->long_name);
    if (option->arg_description)
        g_string_append_printf(flag, " %s", option->arg_description);
    if (flag->len >= OPTION_COLUMN)
        g_string_append_printf(page, "%s\n%*s", flag->str, OPTION_COLUMN, "");
    else
        g_string_append_printf(page, "%-*s", OPTION_COLUMN, flag->str);
    append_wrapped(page, span_of_string(option->description), OPTION_COLUMN);
}

bool help_overview(CommandList commands, GError **error) {
    g_autoptr(GString) page = g_string_new(
        "Usage: ofcap COMMAND [OPTIONS]\n\n"
        "Record an HTTP server's exact traffic, turn it into a corpus that is safe to\n"
        "commit, and replay it against a rewrite.\n");
    for (const CommandHeading *heading = command_headings; heading->title; heading++) {
        g_string_append_printf(page, "\n%s:\n", heading->title);
        for (CommandList command = commands; *command; command++)
            if ((*command)->group == heading->group)
                g_string_append_printf(page, "  %-9s%s\n", (*command)->name, (*command)->summary);
    }
    g_string_append(page, "\nExample:\n"
                          "  ofcap init      # then name both servers in captures/ofcap.ini\n"
                          "  ofcap record --listen 8080 --upstream old\n"
                          "  ofcap extract\n"
                          "  ofcap check\n\n"
                          "'ofcap COMMAND --help' explains a command; 'ofcap --version' gives the "
                          "version.\nExit status: 0 fine, 1 a finding, 2 could not do the job.\n");
    return output_write_whole(NULL, OUTPUT_ORDINARY, span_of_buffer(page), error);
}

bool help_command(const Command *command, GError **error) {
    g_autoptr(GString) page = g_string_new(NULL);
    g_string_printf(page, "Usage: ofcap %s ", command->name);
    append_wrapped(page, span_of_string(command->arguments), page->len);
    g_string_append_printf(page, "\n%s.\n\n", command->summary);
    append_wrapped(page, span_of_string(command->description), 0);
    g_string_append(page, "\nOptions:\n");
    g_autoptr(GArray) options = command_options(command);
    for (guint i = 0; i < options->len; i++)
        append_option(page, &g_array_index(options, GOptionEntry, i));
    g_string_append(page, "\nExamples:\n");
    for (const Example *example = command->examples; example->line; example++)
        g_string_append_printf(page, "  # %s\n  %s\n", example->purpose, example->line);
    return output_write_whole(NULL, OUTPUT_ORDINARY, span_of_buffer(page), error);
}
