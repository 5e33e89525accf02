#pragma once

#include <cstdint>

namespace twind::ingest {

/// The segment size of Ethernet. On loopback it would be 64 kB, which is more than a broker's whole
/// receive window after many small messages. Linux then sends nothing until its probe timer fires,
/// and each reading that comes in restarts that timer, so the broker would time the client out.
inline constexpr int kLargestTcpSegment = 1460;

/// Paho does not show its socket, and a segment size must be set before the handshake. So this
/// program has its own connect(), which Paho finds before the C library's. From now on it gives
/// connections to this port that size, and turns off Nagle's algorithm, which costs QoS 1 10 ms.
void set_socket_options_for(std::uint16_t port);

}  // namespace twind::ingest
