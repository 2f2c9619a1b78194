// Which host a request was for, where a source holds several, as a browser's HAR does.
//
// One server is often recorded on another port each time, and as localhost or 127.0.0.1. So all
// loopback names are one, and a port counts only where one capture, or the imports, have two.
#pragma once

#include "core/message/transaction.h"

typedef struct HostNames HostNames;

HostNames *host_names_new(void);

// Give it every transaction before asking about any.
void host_names_learn(HostNames *names, const Transaction *transaction);

// Such as "api.example.com" or "localhost:3000": printable ASCII without spaces or slashes. Appends
// nothing if there is only one host, or the transaction names none.
void host_names_append(HostNames *names, GString *out, const Transaction *transaction);

void host_names_free(HostNames *names);
