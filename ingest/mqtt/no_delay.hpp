#pragma once

namespace twind::ingest {

/// Paho leaves Nagle's algorithm on, which costs QoS 1 some 10 ms, and does not show its socket.
/// So this turns it off on the sockets of this process whose peer has the broker's port.
void send_without_delay(int port);

}  // namespace twind::ingest
