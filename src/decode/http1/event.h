// Who sent some bytes, and when.
#pragma once

#include <stdint.h>

typedef enum {
    HTTP_CLIENT,
    HTTP_SERVER
} HttpSide;

// One read from a socket. Numbers rise over both sides of a connection, and give causal order.
typedef struct {
    uint64_t number;
    int64_t t_us;
} HttpEvent;
