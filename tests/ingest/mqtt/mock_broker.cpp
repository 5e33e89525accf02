#include "tests/ingest/mqtt/mock_broker.hpp"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

namespace twind::ingest {
namespace {

enum Packet { connect = 1, publish = 3, subscribe = 8, ping = 12, disconnect = 14 };

bool becomes_readable(int socket, const std::stop_token& stop) {
  pollfd watch{socket, POLLIN, 0};
  while (!stop.stop_requested()) {
    if (poll(&watch, 1, 20) > 0) return true;
  }
  return false;
}

std::size_t two_bytes_at(const std::string& body, std::size_t at) {
  return 256U * static_cast<unsigned char>(body.at(at)) +
         static_cast<unsigned char>(body.at(at + 1));
}

// The mock's own packets are all under 128 bytes, so a length is one byte.
void send_packet(int client, unsigned char header, const std::string& body) {
  const std::string packet =
      std::string{static_cast<char>(header), static_cast<char>(body.size())} + body;
  send(client, packet.data(), packet.size(), MSG_NOSIGNAL);
}

}  // namespace

MockBroker::MockBroker(OnVersion5 manner, MockRules rules)
    : manner_(manner),
      rules_(std::move(rules)),
      listener_(socket(AF_INET, SOCK_STREAM, 0), "socket") {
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

void MockBroker::serve(const std::stop_token& stop) {
  while (becomes_readable(listener_.get(), stop)) {
    const tools::Descriptor client(accept(listener_.get(), nullptr, nullptr), "accept");
    while (becomes_readable(client.get(), stop) && answer_packet(client.get())) {
    }
  }
}

bool MockBroker::answer_packet(int client) {
  unsigned char header = 0;
  if (recv(client, &header, 1, 0) != 1) return false;
  std::size_t length = 0;
  unsigned char digit = 0x80;
  for (unsigned shift = 0; digit >= 0x80; shift += 7) {
    if (recv(client, &digit, 1, 0) != 1) return false;
    length += std::size_t{digit & 0x7FU} << shift;
  }
  std::string body(length, '\0');
  if (!body.empty() && recv(client, body.data(), body.size(), MSG_WAITALL) <= 0) return false;
  if (frozen) return true;
  switch (header >> 4) {
    case connect:
      return answer_connect(client, body);
    case subscribe:
      return answer_subscribe(client, body);
    case publish:
      return answer_publish(client, header, body);
    case ping:
      send_packet(client, 0xD0, "");
      return true;
    default:
      return header >> 4 != disconnect;
  }
}

bool MockBroker::answer_connect(int client, const std::string& body) {
  keep_alive = static_cast<int>(two_bytes_at(body, 8));
  filters_granted = 0;
  subscribes_.clear();
  const bool version5 = body.at(6) == 5;
  const char present = rules_.kept.empty() ? '\0' : '\1';
  ++connections;
  if (manner_ == OnVersion5::accept) {
    const std::string& properties = rules_.connack_properties;
    send_packet(client, 0x20,
                std::string{present, '\0', static_cast<char>(properties.size())} + properties);
    send_kept(client);
    return true;
  }
  if (version5 && manner_ == OnVersion5::hang_up) return false;
  send_packet(client, 0x20, version5 ? std::string{'\0', '\1'} : std::string{present, '\0'});
  if (!version5) send_kept(client);
  return !version5;
}

void MockBroker::send_kept(int client) const {
  char id = 0;
  for (const std::string& payload : rules_.kept) {
    std::string body{'\0', '\4', 'k', 'e', 'p', 't', '\x7f', ++id};
    if (manner_ == OnVersion5::accept) body += '\0';  // No properties.
    send_packet(client, 0x32, body + payload);
  }
}

bool MockBroker::answer_subscribe(int client, const std::string& body) {
  if (manner_ != OnVersion5::accept) {
    const bool refused = guarding && body.find("secret") != std::string::npos;
    send_packet(client, 0x90, body.substr(0, 2) + (refused ? '\x80' : '\1'));
    return true;
  }
  pollfd next{client, POLLIN, 0};
  if (poll(&next, 1, 2) > 0) overtaken = true;
  const auto now = std::chrono::steady_clock::now();
  subscribes_.push_back(now);
  while (now - subscribes_.front() > std::chrono::seconds(1)) subscribes_.pop_front();
  if (rules_.most_subscribes > 0 && subscribes_.size() > rules_.most_subscribes) return false;
  const auto lacks = [&](char property) {
    return rules_.connack_properties.find(std::string{property, '\0'}) != std::string::npos;
  };
  const std::size_t properties = static_cast<unsigned char>(body.at(2));
  if (properties > 0 && lacks('\x29')) return false;
  std::string codes;
  for (std::size_t at = 3 + properties; at < body.size(); at += two_bytes_at(body, at) + 3) {
    const std::string filter = body.substr(at + 2, two_bytes_at(body, at));
    if (filter.find_first_of("+#") != std::string::npos && lacks('\x28')) return false;
    codes += '\1';
  }
  if (codes.size() > rules_.most_filters) return false;
  filters_granted += static_cast<int>(codes.size());
  send_packet(client, 0x90, body.substr(0, 2) + '\0' + codes);
  return true;
}

bool MockBroker::answer_publish(int client, unsigned char header, const std::string& body) {
  ++publications;
  const std::size_t topic_end = 2 + two_bytes_at(body, 0);
  if (manner_ == OnVersion5::accept && body.substr(2, topic_end - 2) == "secret") {
    send_packet(client, 0xE0, {'\x87', '\0'});
    return true;  // The client closes, so that no reset overtakes the reason.
  }
  if ((header & 2U) != 0) {
    const bool throttled = rules_.throttled-- > 0;
    send_packet(client, 0x40,
                body.substr(topic_end, 2) + (throttled ? std::string{'\x97', '\0'} : ""));
    if (throttled) return true;
  }
  send_packet(client, header, body);
  return true;
}

}  // namespace twind::ingest
