// What pages declare: <input type=password name=p> makes `p` a secret where that form is sent.
#pragma once

#include "decode/values/walk.h"

typedef struct PasswordFields PasswordFields;

PasswordFields *password_fields_new(void);
void password_fields_free(PasswordFields *fields);

// Give it each <form> of the page that answered `request`, and each <input> after it.
void password_fields_note_form(PasswordFields *fields, const Value *form);
void password_fields_note_input(PasswordFields *fields, const Message *request, const Value *input);

// Call between pages.
void password_fields_leave_form(PasswordFields *fields);

// False also in a form that posts to its own page, as an input without a form is taken to do.
bool password_fields_is_in_form(const PasswordFields *fields);

bool password_fields_is_empty(const PasswordFields *fields);

// Adds to `names` the Span * of each password that this query or body of a request may hold. They
// live as long as `fields`.
void password_fields_of(const PasswordFields *fields, const Field *field, GPtrArray *names);

// Whether the element is one that a password is typed into.
bool is_password_input(const Value *element);
