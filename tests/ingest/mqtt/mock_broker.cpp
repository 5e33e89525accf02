#include "tests/ingest/mqtt/mock_broker.hpp"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

namespace twind {
namespace {

enum Packet { connect = 1, publish = 3, subscribe = 8, disconnect = 14 };

bool becomes_readable(int socket, const std::stop_token& stop) {
  pollfd watch{socket, POLLIN, 0};
  while (!stop.stop_requested()) {
    if (poll(&watch, 1, 20) > 0) return true;
  }
  return false;
}

// The tests' packets are all under 128 bytes, so a length is one byte.
void send_packet(int client, unsigned char header, const std::string& body) {
  const std::string packet =
      std::string{static_cast<char>(header), static_cast<char>(body.size())} + body;
  send(client, packet.data(), packet.size(), MSG_NOSIGNAL);
}

}  // namespace

MockBroker::MockBroker(OnVersion5 manner)
    : manner_(manner), listener_(socket(AF_INET, SOCK_STREAM, 0), "socket") {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener_.get(), generic, size) != 0 || listen(listener_.get(), 4) != 0 ||
      getsockname(listener_.get(), generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "listen");
  }
  port_ = ntohs(address.sin_port);
  thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

void MockBroker::serve(const std::stop_token& stop) const {
  while (becomes_readable(listener_.get(), stop)) {
    const Descriptor client(accept(listener_.get(), nullptr, nullptr), "accept");
    while (becomes_readable(client.get(), stop) && answer_packet(client.get())) {
    }
  }
}

bool MockBroker::answer_packet(int client) const {
  unsigned char header[2];
  if (recv(client, header, 2, MSG_WAITALL) != 2) return false;
  std::string body(header[1], '\0');
  if (!body.empty() && recv(client, body.data(), body.size(), MSG_WAITALL) <= 0) return false;
  switch (header[0] >> 4) {
    case connect: {
      const bool version5 = body.at(6) == 5;
      if (version5 && manner_ == OnVersion5::hang_up) return false;
      send_packet(client, 0x20, {'\0', version5 ? '\1' : '\0'});
      return !version5;
    }
    case subscribe: {
      const bool refused = guarding && body.find("secret") != std::string::npos;
      send_packet(client, 0x90, body.substr(0, 2) + (refused ? '\x80' : '\1'));
      return true;
    }
    case publish:
      send_packet(client, header[0], body);
      return true;
    default:
      return header[0] >> 4 != disconnect;
  }
}

}  // namespace twind
