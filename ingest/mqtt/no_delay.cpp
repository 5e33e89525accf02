#include "ingest/mqtt/no_delay.hpp"

#include <filesystem>
#include <string>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

namespace twind::ingest {

void send_without_delay(int port) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const int descriptor = std::stoi(entry.path().filename());
    sockaddr_in6 peer{};  // An IPv4 address has its family and port in the same places.
    socklen_t size = sizeof peer;
    if (getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer), &size) != 0) continue;
    const bool internet = peer.sin6_family == AF_INET || peer.sin6_family == AF_INET6;
    if (!internet || ntohs(peer.sin6_port) != port) continue;
    const int on = 1;
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }
}

}  // namespace twind::ingest
