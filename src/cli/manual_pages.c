// What the reference says is written once; a Markup renders it as roff or as Markdown.
#include "cli/manual_pages.h"

#include "core/base/span.h"

typedef struct {
    const char *term;
    const char *meaning;
} Definition;

typedef struct {
    void (*code)(GString *out, const char *lines);
    // A titled list starts, and its definitions follow.
    void (*list)(GString *out, const char *title, const char *terms);
    void (*definition)(GString *out, Definition definition);
} Markup;

static const char introduction[] =
    "ofcap sits in front of an HTTP server and records the exact bytes, turns them into a "
    "sanitised corpus that can be committed, and replays that against the server and its rewrite "
    "to show where they differ.\n\n"
    "The manual is installed in share/doc/ofcap/docs; begin with rewriting.md.\n\n"
    "Results go to standard output; warnings go to standard error, and so does a progress line if "
    "that is a terminal. Whatever is made "
    "from a capture is redacted, except by 'show --raw' and the pcapng export.";

static const Definition arguments[] = {
    {"ADDR", "PORT (meaning 127.0.0.1), HOST:PORT, [::1]:PORT, http://HOST:PORT or "
             "https://HOST:PORT. A server may also be the NAME of a [host NAME]"},
    {"DIR", "The folder that --dir names; by default, captures"},
    {"SOURCE", "A capture, by path or name, or a corpus; by default, DIR's corpus"},
    {"INDEX", "A transaction's number, from 1: its line in the corpus"},
    {0}};

static const Definition files[] = {
    {"DIR/raw/*.ofcap",
     "Captures: the exact bytes, secrets included. Mode 0600, ignored by git, never overwritten"},
    {"DIR/raw/replays/*.ofcap",
     "What the latest replays sent and received; extracted only when named"},
    {"DIR/raw/replaced/", "Captures whose names were recorded again"},
    {"DIR/raw/baseline/", "The old server's runs, which 'ofcap check' keeps"},
    {"DIR/raw/hosts/", "What the hosts printed"},
    {"DIR/raw/explore/", "Scripts that show the differences that 'ofcap explore' found"},
    {"DIR/raw/tls/", "The local certificate authority"},
    {"DIR/sanitized/transactions.jsonl", "The corpus: the file to commit"},
    {"DIR/sanitized/NAME.jsonl", "In its place, one for each recording, if the corpus is split"},
    {"DIR/ofcap.ini", "The hosts, and rules for redaction and comparison; 'ofcap init' writes one"},
    {"DIR/baseline.json", "What 'ofcap check --learn' saw of the old server; to commit"},
    {"DIR/accepted.ini", "The differences that pass; to commit"},
    {"DIR/secrets.env", "The secrets that the corpus lacks. Mode 0600, ignored by git"},
    {0}};

static const Definition statuses[] = {
    {"0", "Fine"},
    {"1", "A finding: a difference, a leak, or lost or damaged capture data"},
    {"2", "Could not do the job"},
    {0}};

static const Definition environment[] = {
    {"NO_COLOR", "Turns colour off"},
    {"OFCAP_SECRET_NAME", "Gives the secret called NAME, as --secret does"},
    {"OFCAP_HOST_TIMEOUT", "How many seconds a host may take to be ready, or a hook to run"},
    {"OFCAP_THREADS", "The most threads that read a capture; the output is the same with any"},
    {0}};

static void write_list(GString *out, const Markup *markup, const char *title, const char *terms,
                       const Definition *definitions) {
    markup->list(out, title, terms);
    for (; definitions->term; definitions++)
        markup->definition(out, *definitions);
}

static void write_conventions(GString *out, const Markup *markup) {
    write_list(out, markup, "Arguments", "Word", arguments);
    write_list(out, markup, "Files", "Path", files);
    write_list(out, markup, "Exit status", "Status", statuses);
    write_list(out, markup, "Environment", "Variable", environment);
}

static void write_options(GString *out, const Markup *markup, const Command *command) {
    g_autoptr(GArray) options = command_options(command);
    g_autoptr(GString) flag = g_string_new(NULL);
    for (guint i = 0; i < options->len; i++) {
        const GOptionEntry *option = &g_array_index(options, GOptionEntry, i);
        g_string_truncate(flag, 0);
        if (option->short_name)
            g_string_append_printf(flag, "-%c, ", option->short_name);
        g_string_append_printf(flag, "--%s", option->long_name);
        if (option->arg_description)
            g_string_append_printf(flag, " %s", option->arg_description);
        markup->definition(out, (Definition){flag->str, option->description});
    }
}

static void write_examples(GString *out, const Markup *markup, const Command *command) {
    g_autoptr(GString) lines = g_string_new(NULL);
    for (const Example *example = command->examples; example->line; example++)
        g_string_append_printf(lines, "%s# %s\n%s", lines->len ? "\n\n" : "", example->purpose,
                               example->line);
    markup->code(out, lines->str);
}

// Flags and examples must paste into a shell, so hyphens and quotes stay ASCII.
static void roff_text(GString *out, const char *text) {
    static const char *const escapes[256] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['`'] = "\\(ga",
        ['~'] = "\\(ti", ['^'] = "\\(ha", ['"'] = "\\(dq"};
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        if (*at == '.' && out->str[out->len - 1] == '\n')
            g_string_append(out, "\\&");
        if (escapes[(guchar)*at])
            g_string_append(out, escapes[(guchar)*at]);
        else if ((guchar)*at >= 0x80)
            g_string_append_printf(out, "\\[u%04X]", g_utf8_get_char(at));
        else
            g_string_append_c(out, *at);
    }
}

static void roff_prose(GString *out, const char *text) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        roff_text(out, *line);
        g_string_append(out, **line ? "\n.br\n" : ".PP\n");
    }
}

static void roff_code(GString *out, const char *lines) {
    g_string_append(out, ".EX\n");
    roff_text(out, lines);
    g_string_append(out, "\n.EE\n");
}

static void roff_list(GString *out, const char *title, const char *terms G_GNUC_UNUSED) {
    g_autofree char *capitals = g_ascii_strup(title, -1);
    g_string_append_printf(out, ".SH %s\n", capitals);
}

static void roff_definition(GString *out, Definition definition) {
    g_string_append(out, ".TP\n\\fB");
    roff_text(out, definition.term);
    g_string_append(out, "\\fR\n");
    roff_text(out, definition.meaning);
    g_string_append_c(out, '\n');
}

static const Markup roff = {roff_code, roff_list, roff_definition};

static void roff_title(GString *out, const char *name, const char *summary) {
    g_autofree char *capitals = g_ascii_strup(name, -1);
    g_string_append_printf(out, ".TH %s 1 %s \"ofcap %s\" \"ofcap manual\"\n", capitals, OFCAP_DATE,
                           OFCAP_VERSION);
    g_string_append_printf(out, ".nh\n.ad l\n.SH NAME\n%s \\- ", name);
    roff_text(out, summary);
    g_string_append(out, "\n.SH SYNOPSIS\n");
}

void manual_write_overview_man(GString *out, CommandList commands) {
    roff_title(out, "ofcap", "Record, sanitise and replay an HTTP server's traffic");
    roff_code(out, "ofcap COMMAND [OPTIONS]\nofcap --help | --version");
    g_string_append(out, ".SH DESCRIPTION\n");
    roff_prose(out, introduction);
    g_string_append(out, ".SH COMMANDS\n");
    for (const CommandHeading *heading = command_headings; heading->title; heading++) {
        g_string_append_printf(out, ".SS %s\n", heading->title);
        for (CommandList command = commands; *command; command++) {
            if ((*command)->group != heading->group)
                continue;
            g_autofree char *page = g_strdup_printf("ofcap-%s(1)", (*command)->name);
            roff_definition(out, (Definition){page, (*command)->summary});
        }
    }
    write_conventions(out, &roff);
}

void manual_write_command_man(GString *out, const Command *command) {
    g_autofree char *name = g_strconcat("ofcap-", command->name, NULL);
    roff_title(out, name, command->summary);
    // Filled, unlike an example, because a usage line can be longer than the page is wide.
    g_string_append_printf(out, "\\fBofcap %s\\fR ", command->name);
    roff_text(out, command->arguments);
    g_string_append(out, "\n.SH DESCRIPTION\n");
    roff_prose(out, command->description);
    g_string_append(out, ".SH OPTIONS\n");
    write_options(out, &roff, command);
    g_string_append(out, ".SH EXAMPLES\n");
    write_examples(out, &roff, command);
    g_string_append(out, ".SH SEE ALSO\n.BR ofcap (1)\n");
}

// Text between backquotes is code, where only a table's bar needs an escape.
static void markdown_text(GString *out, const char *text, bool in_table) {
    bool in_code = false;
    for (; *text; text++) {
        in_code ^= *text == '`';
        if ((in_table && *text == '|') || (!in_code && byte_in(*text, "\\*_<[$~")))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text);
    }
}

static void markdown_prose(GString *out, const char *text) {
    g_string_append_c(out, '\n');
    markdown_text(out, text, false);
    g_string_append_c(out, '\n');
}

static void markdown_code(GString *out, const char *lines) {
    g_string_append_printf(out, "\n```sh\n%s\n```\n", lines);
}

static void markdown_table(GString *out, const char *terms) {
    g_string_append_printf(out, "\n| %s | Meaning |\n| --- | --- |\n", terms);
}

static void markdown_list(GString *out, const char *title, const char *terms) {
    g_string_append_printf(out, "\n## %s\n", title);
    markdown_table(out, terms);
}

static void markdown_definition(GString *out, Definition definition) {
    g_autofree char *term = g_strdup_printf("`%s`", definition.term);
    g_string_append(out, "| ");
    markdown_text(out, term, true);
    g_string_append(out, " | ");
    markdown_text(out, definition.meaning, true);
    g_string_append(out, " |\n");
}

static const Markup markdown = {markdown_code, markdown_list, markdown_definition};

void manual_write_markdown(GString *out, CommandList commands) {
    g_string_append(out, "<!-- Made from the text in src/cli by `make docs`. -->\n\n# Commands\n");
    markdown_prose(out, introduction);
    for (const CommandHeading *heading = command_headings; heading->title; heading++) {
        markdown_table(out, heading->title);
        for (CommandList command = commands; *command; command++) {
            if ((*command)->group != heading->group)
                continue;
            const char *name = (*command)->name;
            g_string_append_printf(out, "| [`%s`](#ofcap-%s) | ", name, name);
            markdown_text(out, (*command)->summary, true);
            g_string_append(out, " |\n");
        }
    }
    write_conventions(out, &markdown);
    for (CommandList command = commands; *command; command++) {
        g_string_append_printf(out, "\n## ofcap %s\n", (*command)->name);
        g_autofree char *usage =
            g_strjoin(" ", "ofcap", (*command)->name, (*command)->arguments, NULL);
        markdown_code(out, g_strchomp(usage));
        g_autofree char *text =
            g_strdup_printf("%s.\n\n%s", (*command)->summary, (*command)->description);
        markdown_prose(out, text);
        markdown_table(out, "Option");
        write_options(out, &markdown, *command);
        write_examples(out, &markdown, *command);
    }
}
