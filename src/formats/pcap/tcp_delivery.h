// Passes a TCP connection's bytes on, in causal order. Private to reassembly.
#pragma once

#include "formats/pcap/tcp_connection.h"

void tcp_connection_pass_on(TcpConnection *connection, TcpStep step);

// Call once, after its last step.
void tcp_connection_close(TcpConnection *connection);
