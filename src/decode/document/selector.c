#include "decode/document/selector.h"

#include "core/base/error.h"

#define SPACES " \t\r\n\f"

// One test of an element. A selector is read from its last test backwards.
typedef struct SelectorTest {
    Span tag;        // absent for any
    Span attribute;  // absent for a test of the tag
    char comparison; // '=', or what stands before that; 0 if any value will do
    Span value;
    char combinator; // where the previous test applies: ' ' an ancestor, '>' the parent, 0 here
    const struct SelectorTest *previous;
} SelectorTest;

struct Selector {
    const SelectorTest *last;
    Selector *alternative; // before a comma
};

static bool take(Span *rest, const char *choices) {
    bool there = byte_in(span_at(*rest, 0), choices);
    *rest = span_from(*rest, there);
    return there;
}

static bool take_spaces(Span *rest) {
    size_t len = span_skip(*rest, 0, SPACES);
    *rest = span_from(*rest, len);
    return len > 0;
}

// A name, or the inside of `quote`. A backslash makes the next byte plain, as in .md\:flex.
static Span take_word(Arena *arena, Span *rest, char quote) {
    GString *word = g_string_new(NULL);
    for (; rest->len; *rest = span_from(*rest, 1)) {
        char byte = rest->ptr[0];
        if (byte == '\\' && rest->len > 1 && !g_ascii_isxdigit(rest->ptr[1]))
            *rest = span_from(*rest, 1);
        else if (quote ? byte == quote || byte == '\\'
                       : !g_ascii_isalnum(byte) && !byte_in(byte, "-_") && (guchar)byte < 0x80)
            break;
        g_string_append_c(word, rest->ptr[0]);
    }
    return arena_adopt(arena, word);
}

// What follows a "[".
static bool take_attribute_test(Arena *arena, Span *rest, SelectorTest *test) {
    take_spaces(rest);
    test->attribute = take_word(arena, rest, 0);
    take_spaces(rest);
    if (!test->attribute.len || take(rest, "]"))
        return test->attribute.len > 0;
    test->comparison = span_at(*rest, 0);
    take(rest, "^$*~");
    if (!take(rest, "="))
        return false;
    take_spaces(rest);
    char quote[2] = {span_at(*rest, 0)};
    if (!take(rest, "\"'"))
        quote[0] = '\0';
    test->value = take_word(arena, rest, quote[0]);
    if (quote[0] ? !take(rest, quote) : !test->value.len)
        return false;
    take_spaces(rest);
    return take(rest, "]");
}

static bool take_test(Arena *arena, Span *rest, SelectorTest *test) {
    char first = span_at(*rest, 0);
    if (take(rest, "["))
        return take_attribute_test(arena, rest, test);
    if (take(rest, "#.")) {
        test->attribute = first == '#' ? SPAN("id") : SPAN("class");
        test->comparison = first == '#' ? '=' : '~';
        return (test->value = take_word(arena, rest, 0)).len > 0;
    }
    bool starts_element = !test->previous || test->combinator;
    return starts_element && (take(rest, "*") || (test->tag = take_word(arena, rest, 0)).len);
}

Selector *selector_parse(Arena *arena, Span text, GError **error) {
    Selector *selector = arena_new(arena, Selector, 1);
    Span rest = span_trim(text);
    for (char combinator = 0;;) {
        SelectorTest *test = arena_new(arena, SelectorTest, 1);
        *test = (SelectorTest){.combinator = combinator, .previous = selector->last};
        selector->last = test;
        Span part = rest;
        if (!take_test(arena, &rest, test)) {
            (void)(part.len ? fail_with(error, "cannot read '%.*s' in the selector '%.*s'",
                                        (int)part.len, part.ptr, (int)text.len, text.ptr)
                            : fail_with(error, "the selector '%.*s' ends too soon", (int)text.len,
                                        text.len ? text.ptr : ""));
            return NULL;
        }
        combinator = take_spaces(&rest) ? ' ' : '\0';
        if (!rest.len)
            return selector;
        if (take(&rest, ">")) {
            combinator = '>';
        } else if (take(&rest, ",")) {
            Selector *next = arena_new(arena, Selector, 1);
            next->alternative = selector;
            selector = next;
        }
        take_spaces(&rest);
    }
}

static bool value_passes(const SelectorTest *test, Span text) {
    if (!test->comparison || test->comparison == '=')
        return !test->comparison || span_equal(text, test->value);
    if (!test->value.len)
        return false;
    if (test->comparison == '^')
        return span_starts_with(text, test->value);
    if (test->comparison == '$')
        return span_ends_with(text, test->value);
    if (test->comparison == '*')
        return span_find(text, test->value) != SPAN_NOT_FOUND;
    for (size_t at = 0, end; at < text.len; at = end + 1) {
        end = span_until(text, at, SPACES);
        if (span_equal(span_slice(text, at, end), test->value))
            return true;
    }
    return false;
}

static bool passes(const SelectorTest *test, const Node *element) {
    if (!test->attribute.ptr)
        return !test->tag.ptr || span_equal_nocase(test->tag, element->name);
    for (const Node *member = element->first; member; member = member->next) {
        if (member->name.len && span_equal_nocase(span_from(member->name, 1), test->attribute))
            return value_passes(test, member->text);
    }
    return false;
}

// The element around this one, within its document; or NULL.
static const Node *element_around(const Node *element) {
    return element->parent->is_root ? NULL : element->parent->parent;
}

// Whether the tests pass from `*test` back to the next descendant combinator. If so, it moves both
// arguments past that.
static bool take_chain(const SelectorTest **test, const Node **element) {
    const Node *at = *element;
    for (const SelectorTest *next = *test; at && passes(next, at); next = next->previous) {
        if (next->combinator)
            at = element_around(at);
        if (next->combinator == ' ' || !next->previous) {
            *test = next->previous;
            *element = at;
            return true;
        }
    }
    return false;
}

bool selector_matches(const Selector *selector, const Node *node) {
    if (node->content != CONTENT_HTML || node->kind != NODE_OBJECT)
        return false;
    for (; selector; selector = selector->alternative) {
        const SelectorTest *test = selector->last;
        const Node *element = node;
        if (!take_chain(&test, &element))
            continue;
        // The nearest ancestor that fits is never a worse choice than one further out.
        while (test && element) {
            if (!take_chain(&test, &element))
                element = element_around(element);
        }
        if (!test)
            return true;
    }
    return false;
}
