#include "ingest/mqtt/paho/socket_options.hpp"

#include <array>
#include <atomic>

#include <dlfcn.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

namespace twind::ingest {
namespace {

std::array<std::atomic<bool>, UINT16_MAX + 1> is_broker_port;

void set_options_if_to_broker(int descriptor, const sockaddr* peer, socklen_t size) {
  if (peer == nullptr || size < sizeof(sockaddr_in)) return;
  if (peer->sa_family != AF_INET && peer->sa_family != AF_INET6) return;
  // An IPv6 address has its port in the same place.
  if (!is_broker_port[ntohs(reinterpret_cast<const sockaddr_in*>(peer)->sin_port)]) return;
  const int on = 1;
  setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt(descriptor, IPPROTO_TCP, TCP_MAXSEG, &kLargestTcpSegment, sizeof kLargestTcpSegment);
}

}  // namespace

void set_socket_options_for(std::uint16_t port) { is_broker_port[port] = true; }

}  // namespace twind::ingest

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the library's names differ.
extern "C" [[gnu::visibility("default")]] int connect(int descriptor, const sockaddr* peer,
                                                      socklen_t size) {
  static const auto original = reinterpret_cast<decltype(&connect)>(dlsym(RTLD_NEXT, "connect"));
  twind::ingest::set_options_if_to_broker(descriptor, peer, size);
  return original(descriptor, peer, size);
}
