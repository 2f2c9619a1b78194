// Rules from the text of a file. Include it after cmocka.
#pragma once

#include "model/rules/rules.h"

#include <unistd.h>

static inline Rules *rules_of(const char *text) {
    g_autofree char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    assert_true(g_file_set_contents(path, text, -1, NULL));
    Rules *rules = rules_load(NULL, path, NULL);
    unlink(path);
    assert_non_null(rules);
    return rules;
}
