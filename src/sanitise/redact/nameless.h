// Protocol Buffers without a descriptor have no names but the method's. So what a call is for is
// the evidence about its fields, and in doubt a value goes: nothing else would find a password.
#pragma once

#include "decode/values/walk.h"
#include "sanitise/redact/topic.h"

typedef enum {
    PURPOSE_NONE,
    PURPOSE_KEYS,     // ListKeys, or any method of an Auth service
    PURPOSE_ACCOUNT,  // CreateUser, Register
    PURPOSE_TOKEN,    // CreateToken
    PURPOSE_LOGIN,    // Login, OpenSession
    PURPOSE_PASSWORD, // ChangePassword
    PURPOSE_CODE,     // VerifyOtp
    PURPOSE_STORE     // PutSecret, or any method of a Vault service
} CallPurpose;

// Of a method that belongs to no service.
CallPurpose method_purpose(Span method);

// Whether it is none in any call: a setting, an e-mail address, a URL, a version or a date.
bool is_never_password(Span text);

// Whether it is long and random, and no UUID.
bool looks_like_key(Span text);

// Zeroed but for the first two, it is ready for a transaction's fields.
typedef struct {
    const Transaction *transaction;
    GHashTable *logins; // the paths of methods that have issued a credential
    bool is_read;       // the next three are set
    CallPurpose purpose;
    bool only_reads;
    bool lists;
    GHashTable *texts[2]; // hashes, by role: what the request keeps, and all that the answer holds
    // Of the request's message at hand.
    const char *message;
    const char *user_name; // its first text, if that can stay
} NamelessCall;

void nameless_call_clear(NamelessCall *call);

// What the call says of fields that do have names.
Topic nameless_call_topic(NamelessCall *call);

// Whether a scalar of Protocol Buffers, which has no name, is a secret.
bool nameless_call_takes(NamelessCall *call, const Value *value);

// Whether it is text without a name that a person could have chosen.
bool could_be_nameless_password(const ProtobufValue *value);

// Visits the scalars of what one side of a transaction said in Protocol Buffers.
void call_visit_leaves(const Transaction *transaction, Role role, ProtobufVisitor visit,
                       void *context);
