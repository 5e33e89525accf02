#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "ingest/mqtt/publication.hpp"

namespace twind::ingest {

/// Paho can take longer to receive a reading than a twin does to filter it, so a flood would stand
/// in the socket, where nothing can thin or count it. This takes messages at QoS 0 from there in
/// bulk.
///
/// The program has its own recv() and SSL_read(), which Paho finds before the libraries'. When Paho
/// asks for the first byte of a packet, they peek at what has come, and consume the run of packets
/// that take_publication() accepts. All else stays in the socket for Paho, so the order holds.
class FastPath {
 public:
  /// Called on Paho's thread and under Paho's lock, as its own callbacks are.
  using Deliver = std::function<void(Publication&&)>;

  FastPath(bool has_properties, Deliver deliver);
  ~FastPath();
  FastPath(const FastPath&) = delete;
  FastPath& operator=(const FastPath&) = delete;

  /// For Paho's message callback, and not over a WebSocket: the socket that this thread read last
  /// is then between two packets. The path is open until Paho next gets a byte of that socket.
  void open();

  /// Delivers the messages at the front of `bytes`, and gives their length.
  std::size_t take(std::string_view bytes) const;

 private:
  bool has_properties_;
  Deliver deliver_;
};

/// How many messages have gone this way, which shows that Paho does call those functions.
std::uint64_t messages_on_fast_path();

}  // namespace twind::ingest
