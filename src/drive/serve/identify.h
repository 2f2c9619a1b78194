// Tells which client a request is from, and when a new one has come. docs/serve.md has the rules.
#pragma once

#include "drive/serve/choice.h"
#include "wire/net/socket_address.h"

#define CLIENT_HEADER "Ofcap-Client"

// What is known of a connection.
typedef struct {
    uint64_t number;
    char address[SOCKET_ADDRESS_TEXT_SIZE]; // without the port
    bool is_tls;
    uint64_t requests;
    ServedClient *client; // of the latest; it owns a reference
} ClientPeer;

// The client, which the peer then holds, with its choices as choices_find gives them.
ServedClient *identify_client(const Question *question, ClientPeer *peer, GArray *choices);

// A new client in place of the one that identify_client gave.
ServedClient *identify_afresh(const Question *question, ClientPeer *peer);

void peer_close(ClientPeer *peer);
