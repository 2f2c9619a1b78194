#include "report/terminal/exchange.h"

#include "report/terminal/body.h"
#include "report/terminal/conversation.h"
#include "report/terminal/table.h"

#include <inttypes.h>

static void print_origin(Printer *printer, const Transaction *transaction, uint64_t index) {
    print_text(printer, TEXT_BOLD, "Transaction %" PRIu64, index);
    print_span(printer, TEXT_PLAIN, SPAN(": capture "));
    print_span(printer, TEXT_PLAIN, transaction->capture);
    print_text(printer, TEXT_PLAIN, ", connection %" PRIu64 ", exchange %" PRIu64,
               transaction->conn, transaction->seq);
    if (transaction->stream)
        print_text(printer, TEXT_PLAIN, ", stream %" PRIu32, transaction->stream);
    if (transaction->closed_by)
        print_text(printer, TEXT_PLAIN, ", then closed by the %s",
                   transaction->closed_by == CLOSED_BY_CLIENT ? "client" : "server");
    print_end(printer);

    g_autoptr(GDateTime) time =
        g_date_time_new_from_unix_utc(transaction->time_us / G_USEC_PER_SEC);
    g_autofree char *second = time ? g_date_time_format(time, "%FT%T") : NULL;
    if (second)
        print_text(printer, TEXT_FAINT, "%s.%03dZ", second,
                   (int)(transaction->time_us / 1000 % 1000));
    if (transaction->elapsed_us >= 0)
        print_text(printer, TEXT_FAINT, ", took %" PRId64 ".%03d ms",
                   transaction->elapsed_us / 1000, (int)(transaction->elapsed_us % 1000));
    Span labels[] = {SPAN(", through "), SPAN(", to ")};
    Span addresses[] = {transaction->listen, transaction->upstream};
    Span schemes[] = {transaction->scheme, transaction_server_scheme(transaction)};
    for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++) {
        print_span(printer, TEXT_FAINT, addresses[i].len ? labels[i] : SPAN(""));
        if (addresses[i].len && span_equal(schemes[i], SPAN("https")))
            print_span(printer, TEXT_FAINT, SPAN("https://"));
        print_span(printer, TEXT_FAINT, addresses[i]);
    }
    if (!transaction->exact)
        print_span(printer, TEXT_FAINT, SPAN(", rebuilt from an import"));
    print_end(printer);
}

static void print_start_line(Printer *printer, const Message *message, Role role) {
    g_autoptr(GString) line = g_string_new(NULL);
    if (role == ROLE_REQUEST) {
        span_append(line, message->method);
        message_append_target(g_string_append_c(line, ' '), message);
        span_append(g_string_append_c(line, ' '), message->version);
    } else if (message->status == NO_STATUS) {
        g_string_append(line, "(no status line)");
    } else {
        span_append(line, message->version);
        g_string_append_printf(line, " %03d ", message->status);
        span_append(line, message->reason);
        if (status_is_grpc(message_status(message)))
            g_string_append_printf(line, "%s(gRPC %s)", message->reason.len ? " " : "",
                                   status_name(message_status(message)).text);
    }
    print_span(printer, role == ROLE_REQUEST ? TEXT_BOLD : style_of_status(message_status(message)),
               span_trim(span_of_buffer(line)));
    print_end(printer);
}

static void print_headers(Printer *printer, Span mark, const Headers *headers) {
    for (size_t i = 0; i < headers->count; i++) {
        print_span(printer, TEXT_FAINT, mark);
        print_span(printer, TEXT_CYAN, headers->items[i].name);
        print_span(printer, TEXT_PLAIN, SPAN(": "));
        print_span(printer, TEXT_PLAIN, headers->items[i].value);
        print_end(printer);
    }
}

static void print_remark(Printer *printer, TextStyle style, const char *remark) {
    print_text(printer, style, "(%s)", remark);
    print_end(printer);
}

static void print_message(Printer *printer, const Transaction *transaction, const Message *message,
                          Role role) {
    print_end(printer);
    if (!message) {
        print_remark(printer, TEXT_RED, role == ROLE_REQUEST ? "no request" : "no response");
        return;
    }
    Span mark = role == ROLE_REQUEST ? SPAN("> ") : SPAN("< ");
    print_span(printer, TEXT_FAINT, mark);
    print_start_line(printer, message, role);
    print_headers(printer, mark, &message->headers);
    if (message->body.len) {
        print_end(printer);
        print_body(printer, transaction, message, role);
    } else if (!message->body.ptr) {
        print_remark(printer, TEXT_RED, "the body is withheld");
    }
    if (message->trailers.count) {
        print_remark(printer, TEXT_FAINT, "trailers");
        print_headers(printer, mark, &message->trailers);
    }
    if (!message->complete)
        print_remark(printer, TEXT_RED, "cut short");
}

static void print_table(Printer *printer, TextStyle style, const char *title, Table *table) {
    if (!table_row_count(table))
        return;
    print_end(printer);
    print_text(printer, style, "%s:", title);
    print_end(printer);
    table_flush(table, output_buffer(printer->output), "  ");
}

static void print_records(Printer *printer, const Transaction *transaction) {
    g_auto(Table) redactions = {.column_count = 4, .colour = printer->colour};
    for (size_t i = 0; i < transaction->redaction_count; i++) {
        const Redaction *record = &transaction->redactions[i];
        table_add(&redactions, TEXT_PLAIN, record->placeholder);
        table_add(&redactions, TEXT_PLAIN, record->where);
        table_add(&redactions, TEXT_PLAIN, record->at);
        table_printf(&redactions, TEXT_FAINT, "by rule %.*s", (int)record->rule.len,
                     record->rule.ptr);
    }
    print_table(printer, TEXT_BOLD, "Redactions", &redactions);

    g_auto(Table) anomalies = {.column_count = 2, .colour = printer->colour};
    for (size_t i = 0; i < transaction->anomaly_count; i++) {
        table_add(&anomalies, TEXT_RED, transaction->anomalies[i].kind);
        table_add(&anomalies, TEXT_PLAIN, transaction->anomalies[i].detail);
    }
    print_table(printer, TEXT_RED, "Anomalies", &anomalies);
}

void print_exchange(Printer *printer, const Transaction *transaction, uint64_t index) {
    print_origin(printer, transaction, index);
    print_message(printer, transaction, transaction->request, ROLE_REQUEST);
    for (size_t i = 0; i < transaction->interim_count; i++)
        print_message(printer, transaction, &transaction->interim[i], ROLE_INTERIM);
    print_message(printer, transaction, transaction->response, ROLE_RESPONSE);
    print_conversation(printer, transaction);
    print_records(printer, transaction);
}
