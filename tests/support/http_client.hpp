#pragma once

#include <array>
#include <stdexcept>
#include <string>

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

namespace twind {

/// A bare connection to a loopback port, for tests that must say exactly what goes on the wire.
class Wire {
 public:
  /// `url` ends in the port.
  explicit Wire(const std::string& url)
      : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const timeval patience{.tv_sec = 120, .tv_usec = 0};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(static_cast<std::uint16_t>(std::stoi(url.substr(url.rfind(':') + 1))));
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (connect(socket_, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) return;
    close(socket_);
    throw std::runtime_error("cannot connect to " + url);
  }
  ~Wire() { close(socket_); }
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;

  void send(const std::string& bytes) const {
    ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }

  /// Shuts the sending side alone.
  void half_close() const { shutdown(socket_, SHUT_WR); }

  /// Has the destructor reset the connection.
  void reset_on_close() const {
    const linger none{.l_onoff = 1, .l_linger = 0};
    setsockopt(socket_, SOL_SOCKET, SO_LINGER, &none, sizeof none);
  }

  /// All that comes until the server closes, or until `mark` has. Throws if neither happens.
  std::string read(const std::string& mark = "") const {
    std::string text;
    std::array<char, 65'536> chunk{};
    while (mark.empty() || text.find(mark) == std::string::npos) {
      const ssize_t size = recv(socket_, chunk.data(), chunk.size(), 0);
      if (size < 0 && errno == EAGAIN) throw std::runtime_error("nothing came after: " + text);
      if (size <= 0) break;
      text.append(chunk.data(), static_cast<std::size_t>(size));
    }
    return text;
  }

 private:
  int socket_;
};

struct Fetched {
  int status = 0;
  std::string head, body;
};

/// One request, such as "GET /healthz". Each of `headers` ends in CR LF.
inline Fetched fetch(const std::string& url, const std::string& request,
                     const std::string& body = "",
                     const std::string& headers = "Host: localhost\r\n") {
  const Wire wire(url);
  wire.send(request + " HTTP/1.1\r\nConnection: close\r\n" + headers +
            "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body);
  const std::string text = wire.read();
  const std::size_t gap = text.find("\r\n\r\n");
  return {std::stoi(text.substr(9, 3)), text.substr(0, gap), text.substr(gap + 4)};
}

}  // namespace twind
