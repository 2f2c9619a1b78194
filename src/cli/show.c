#include "cli/overwrite.h"
#include "cli/reading.h"
#include "core/base/error.h"
#include "core/base/terminal.h"
#include "decode/grpc/frames.h"
#include "report/terminal/exchange.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

static char *body;
static char *output_path;
static char *message_number;
static gboolean raw;

static bool read_arguments(const Invocation *invocation, uint64_t *index, GError **error) {
    if (!invocation->argument_count)
        return fail_with(error, "show needs an INDEX; 'ofcap ls' lists them");
    const char *word = invocation->arguments[invocation->argument_count - 1];
    if (!span_to_uint64(span_of_string(word), index))
        return fail_with(error, "'%s' is not an index; usage: ofcap show [SOURCE] INDEX", word);
    if (body && strcmp(body, "request") != 0 && strcmp(body, "response") != 0)
        return fail_with(error, "--body takes request or response, not '%s'", body);
    if (message_number && (body || !span_is_digits(span_of_string(message_number))))
        return fail_with(error, "--message takes a message's number, and goes without --body");
    return true;
}

static Transaction *find(const Input *input, uint64_t index, GError **error) {
    source_keep_numbers(input->source);
    CorpusReader *corpus = source_corpus(input->source);
    uint64_t last = corpus ? corpus_reader_skip_to(corpus, index, error) : 0;
    if (*error)
        return NULL;
    for (Transaction *transaction; (transaction = source_next(input->source, error));) {
        last = source_index(input->source);
        if (last == index)
            return transaction;
        transaction_free(transaction);
        if (index && last > index) {
            (void)fail_with(error, "%s, line %" PRIu64 ": it is blank", input->path, index);
            return NULL;
        }
    }
    if (*error)
        return NULL;
    if (last)
        (void)fail_with(error, "index %" PRIu64 " is out of range: %s has %s 1 to %" PRIu64, index,
                        input->path, source_is_capture(input->source) ? "transactions" : "lines",
                        last);
    else
        (void)fail_with(error, "index %" PRIu64 " is out of range: %s is empty", index,
                        input->path);
    return NULL;
}

static bool append_body(GString *out, const Transaction *original, uint64_t index, GError **error) {
    g_autoptr(Transaction) transaction = transaction_borrow(original);
    grpc_join_bodies(transaction);
    const Message *message =
        strcmp(body, "request") == 0 ? transaction->request : transaction->response;
    if (!message)
        return fail_with(error, "transaction %" PRIu64 " has no %s", index, body);
    if (!message->body.ptr)
        return fail_with(error,
                         "the %s body of transaction %" PRIu64 " is withheld; 'ofcap show' without "
                         "--body says why",
                         body, index);
    if (!message->complete)
        terminal_warn("this %s was cut short", body);
    span_append(out, message->body);
    return true;
}

static void append_fields(GString *out, const Headers *fields) {
    for (size_t i = 0; i < fields->count; i++)
        header_append_line(out, fields->items[i].name, fields->items[i].value);
}

// HTTP/2's frames mean nothing without all that came before them, so its heads are written as text.
static void append_raw_message(GString *out, const Transaction *transaction,
                               const Message *message) {
    if (!message)
        return;
    if (transaction_is_http2(transaction, message)) {
        if (message == transaction->request) {
            span_append(out, message->method);
            message_append_target(g_string_append_c(out, ' '), message);
            g_string_append(out, " HTTP/2\r\n");
        } else {
            g_string_append_printf(out, "HTTP/2 %03d\r\n", MAX(message->status, 0));
        }
        append_fields(out, &message->headers);
        g_string_append(out, "\r\n");
    }
    span_append(out, message->wire);
    if (transaction_is_http2(transaction, message) && message->trailers.count)
        append_fields(g_string_append(out, "\r\n"), &message->trailers);
}

static bool append_message(GString *out, const Transaction *transaction, uint64_t index,
                           GError **error) {
    uint64_t position = 0;
    size_t count = transaction->message_count;
    if (!span_to_uint64(span_of_string(message_number), &position) || position >= count)
        return fail_with(error, "transaction %" PRIu64 " has %zu message%s, numbered from 0", index,
                         count, plural(count));
    if (!transaction->messages[position].body.ptr)
        return fail_with(error,
                         "that message is withheld; 'ofcap show' without --message says why");
    span_append(out, transaction->messages[position].body);
    return true;
}

static bool append_wire(GString *out, const Transaction *transaction, uint64_t index,
                        GError **error) {
    if (!transaction->exact)
        return fail_with(error,
                         "transaction %" PRIu64 " was rebuilt by an import, so it has no "
                         "wire bytes for --raw",
                         index);
    if (!transaction->request && !transaction->response)
        return fail_with(error,
                         "transaction %" PRIu64 " holds no HTTP message; 'ofcap export "
                         "--format pcapng' gives a connection's bytes",
                         index);
    append_raw_message(out, transaction, transaction->request);
    for (size_t i = 0; i < transaction->interim_count; i++)
        append_raw_message(out, transaction, &transaction->interim[i]);
    append_raw_message(out, transaction, transaction->response);
    return true;
}

static bool refuse_raw_corpus(const Input *input, const Transaction *transaction, GError **error) {
    int length = (int)transaction->capture.len;
    const char *name = transaction->capture.ptr;
    return fail_with(error,
                     "--raw needs a capture, and %s is a corpus; this line is exchange %" PRIu64
                     " of 'ofcap ls %.*s --conn %" PRIu64 "'",
                     input->path, transaction->seq, length, name, transaction->conn);
}

// The shell made the file, by the umask.
static void make_redirection_private(void) {
    struct stat status;
    if (fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode) &&
        fchmod(STDOUT_FILENO, OUTPUT_PRIVATE) != 0)
        terminal_warn("cannot make the output file private");
}

static bool write_out(const Transaction *transaction, uint64_t index, GError **error) {
    bool to_stdout = !output_path || strcmp(output_path, "-") == 0;
    g_autoptr(Output) output =
        output_open(output_path, raw ? OUTPUT_PRIVATE : OUTPUT_ORDINARY, error);
    if (!output)
        return false;
    if (body)
        append_body(output_buffer(output), transaction, index, error);
    else if (message_number)
        append_message(output_buffer(output), transaction, index, error);
    else if (raw)
        append_wire(output_buffer(output), transaction, index, error);
    else
        print_exchange(&(Printer){output, to_stdout && terminal_has_colour(STDOUT_FILENO), error},
                       transaction, index);
    if (*error)
        return false;
    if (raw)
        terminal_warn("--raw is not redacted: these bytes may hold secrets");
    if (raw && to_stdout)
        make_redirection_private();
    return output_commit(output, error);
}

static int run(const Invocation *invocation, GError **error) {
    uint64_t index = 0;
    g_auto(Input) input = {0};
    const char *named = invocation->argument_count == 2 ? invocation->arguments[0] : NULL;
    if (!read_arguments(invocation, &index, error) ||
        !input_open(&input, invocation, named, raw ? SOURCE_UNSANITISED : SOURCE_SANITISED,
                    error) ||
        !output_spares_evidence(output_path, input.path, error))
        return EXIT_TROUBLE;
    g_autoptr(Transaction) transaction = find(&input, index, error);
    if (transaction && raw && !source_is_capture(input.source))
        refuse_raw_corpus(&input, transaction, error);
    else if (transaction)
        write_out(transaction, index, error);
    // Whether a capture lost anything is known only at its end.
    for (Transaction *later;
         !*error && source_is_capture(input.source) && (later = source_next(input.source, error));)
        transaction_free(later);
    return reading_finish(&input, index, error);
}

const Command show_command = {
    .name = "show",
    .group = COMMANDS_READING,
    .arguments = "[SOURCE] INDEX [--body request|response] [--message N] [--raw]",
    .summary = "Show one whole transaction",
    .description =
        "Shows the request and the response, with JSON and Protocol Buffers indented, binary "
        "bodies in hex and control characters escaped, and then the messages of a WebSocket or a "
        "gRPC call, the redactions and anomalies. INDEX is the first column of "
        "'ofcap ls', and the corpus's line number; it counts on through the files of a split "
        "one.\n\n"
        "--body, --message and --raw give bytes as they are. --raw needs a capture and is not "
        "redacted, so a "
        "file that it is written to gets mode 0600.",
    .options =
        (const GOptionEntry[]){
            {"body", 0, 0, G_OPTION_ARG_FILENAME, &body,
             "Give just this body's bytes, dechunked and decompressed", "request|response"},
            {"message", 0, 0, G_OPTION_ARG_FILENAME, &message_number,
             "Give just this message's bytes, unmasked, joined and decompressed", "N"},
            {"raw", 0, 0, G_OPTION_ARG_NONE, &raw,
             "Give the wire's bytes, secrets and all; with --body, the unredacted body", NULL},
            {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_path,
             "Write here instead of standard output", "FILE"},
            {0}},
    .examples =
        (const Example[]){{"The fifth transaction of the corpus", "ofcap show 5"},
                          {"Its answer, as a fixture", "ofcap show 5 --body response > pack.json"},
                          {"What crossed the wire", "ofcap show login 1 --raw | less"},
                          {0}},
    .max_arguments = 2,
    .uses_rules = true,
    .run = run};
