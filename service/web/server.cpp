#include "service/web/server.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <sstream>
#include <stop_token>
#include <tuple>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <fmt/core.h>

namespace twind::service {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Tcp = asio::ip::tcp;
using Fault = boost::system::error_code;

HttpRequest to_request(http::request<http::string_body> message) {
  const std::string target(message.target());
  const std::size_t mark = target.find('?');
  return {.method = std::string(message.method_string()),
          .path = target.substr(0, mark),
          .query = mark == std::string::npos ? "" : target.substr(mark + 1),
          .body = std::move(message.body()),
          .host = std::string(message[http::field::host]),
          .origin = std::string(message[http::field::origin]),
          .authorization = std::string(message[http::field::authorization])};
}

/// A browser answers a challenge for Basic with a login prompt, even if it was a script that asked.
/// The page makes several requests a second, so those are challenged for the bearer token.
const char* challenge_for(const http::fields& header) {
  const bool by_script =
      header.count("X-Requested-With") > 0 || header[http::field::accept] == "text/event-stream";
  return by_script ? R"(Bearer realm="twind")" : R"(Basic realm="twind")";
}

std::string head_of(const HttpReply& reply, bool keep_alive, const char* challenge) {
  http::response<http::empty_body> head;
  head.result(reply.status);
  head.keep_alive(keep_alive);
  if (!reply.go_on) head.content_length(reply.body.size());
  head.set(http::field::content_type, reply.type);
  head.set(http::field::cache_control, "no-store");
  head.set("X-Content-Type-Options", "nosniff");
  head.set("Content-Security-Policy",
           "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'");
  if (reply.go_on) head.set("X-Accel-Buffering", "no");  // Or nginx would hold events back.
  if (!reply.allow.empty()) head.set(http::field::allow, reply.allow);
  if (reply.status == 401) head.set(http::field::www_authenticate, challenge);
  std::ostringstream text;
  text << head.base();
  return text.str();
}

HttpReply unreadable(const Fault& fault) {
  if (fault == http::error::body_limit) {
    return http_error(413, fmt::format("a body is at most {} bytes", WebServer::kLargestBody));
  }
  if (fault == http::error::header_limit) {
    return http_error(431, fmt::format("a header is at most {} bytes", WebServer::kLargestHeader));
  }
  return http_error(400, "that is not an HTTP request");
}

/// What all connections go by.
struct Site {
  Access access;
  HttpHandler handler;
  Duration patience;
};

}  // namespace

/// One client: a request, its reply, and so on. It lives for as long as something waits for it.
class WebServer::Connection : public HttpStream, public std::enable_shared_from_this<Connection> {
 public:
  Connection(Tcp::socket socket, std::shared_ptr<const Site> site)
      : socket_(std::move(socket)), timer_(socket_.get_executor()), site_(std::move(site)) {}

  void read() {
    parser_.emplace();
    parser_->header_limit(kLargestHeader);
    parser_->body_limit(kLargestBody);
    idle_ = true;
    be_patient();
    http::async_read(
        socket_, buffer_, *parser_,
        [self = shared_from_this()](const Fault& fault, std::size_t) { self->serve(fault); });
  }

  void close() {
    Fault ignored;
    std::ignore = socket_.close(ignored);
  }

  void send(std::string_view text) override {
    if (unsent_.size() + text.size() > kMostUnsent) return close();
    unsent_ += text;
    if (sending_.empty()) send_unsent();
  }

  bool is_open() const { return socket_.is_open(); }

  /// When it will be dropped for sending no request; never, if it has one.
  auto idle_until() const {
    return idle_ ? timer_.expiry() : asio::steady_timer::time_point::max();
  }

 private:
  void be_patient() {
    timer_.expires_after(site_->patience);
    timer_.async_wait([weak = weak_from_this()](const Fault& cancelled) {
      if (const auto self = weak.lock(); self && !cancelled) self->close();
    });
  }

  void serve(const Fault& fault) {
    if (fault == http::error::end_of_stream || !is_open()) return;
    if (fault) return write(unreadable(fault), false, true);
    idle_ = false;
    timer_.cancel();
    const bool keep_alive = parser_->keep_alive();
    challenge_ = challenge_for(parser_->get());
    HttpRequest request = to_request(parser_->release());
    const bool with_body = request.method != "HEAD";
    if (!with_body) request.method = "GET";
    if (auto refusal = site_->access.refusal(request)) return write(*refusal, false, with_body);
    request.abandoned = unanswered_.emplace().get_token();
    site_->handler(request,
                   [self = shared_from_this(), keep_alive, with_body](const HttpReply& reply) {
                     self->write(reply, keep_alive, with_body);
                   });
    if (unanswered_) await_hang_up();
  }

  // It only waits, and leaves the reading to its handler, so that a reply can cancel it at any
  // moment and lose no byte of the next request.
  void await_hang_up() {
    socket_.async_wait(Tcp::socket::wait_read, [weak = weak_from_this()](const Fault& cancelled) {
      const auto self = weak.lock();
      if (self && !cancelled && self->unanswered_) self->read_ahead();
    });
  }

  // A client that has only shut its sending side looks just like one that has gone, so it counts
  // as gone, as it does for nginx. It is still sent whatever reply the handler gives.
  void read_ahead() {
    const std::size_t room = std::min(buffer_.max_size() - buffer_.size(), unread_.size());
    if (room == 0) return;
    Fault fault;
    buffer_.commit(socket_.read_some(buffer_.prepare(room), fault));
    if (!fault || fault == asio::error::would_block) return await_hang_up();
    std::stop_source(*unanswered_).request_stop();  // A copy, as a reply lets go of the source.
  }

  void write(const HttpReply& reply, bool keep_alive, bool with_body) {
    unanswered_.reset();
    Fault ignored;
    std::ignore = socket_.cancel(ignored);  // Ends await_hang_up().
    if (reply.go_on && with_body) return begin_stream(reply);
    sending_ = head_of(reply, keep_alive, challenge_);
    if (with_body) sending_ += reply.body;
    be_patient();
    asio::async_write(socket_, asio::buffer(sending_),
                      [self = shared_from_this(), keep_alive](Fault fault, std::size_t) {
                        self->sending_ = std::string();
                        if (fault) return;
                        if (keep_alive) return self->read();
                        self->idle_ = true;
                        std::ignore = self->socket_.shutdown(Tcp::socket::shutdown_send, fault);
                        self->discard();
                      });
  }

  // Reading keeps the connection alive until its client leaves.
  void begin_stream(const HttpReply& reply) {
    send(head_of(reply, false, challenge_) + reply.body);
    reply.go_on(weak_from_this());
    discard();
  }

  void send_unsent() {
    sending_ = std::exchange(unsent_, {});
    be_patient();
    asio::async_write(socket_, asio::buffer(sending_),
                      [self = shared_from_this()](const Fault& fault, std::size_t) {
                        if (fault) return self->close();
                        self->sending_.clear();
                        self->timer_.cancel();
                        if (!self->unsent_.empty()) self->send_unsent();
                      });
  }

  // To close with some of a request unread would reset the connection, and lose the reply.
  void discard() {
    socket_.async_read_some(asio::buffer(unread_),
                            [self = shared_from_this()](const Fault& fault, std::size_t) {
                              if (!fault) self->discard();
                            });
  }

  Tcp::socket socket_;
  asio::steady_timer timer_;
  std::shared_ptr<const Site> site_;
  boost::beast::flat_buffer buffer_{kLargestHeader + kLargestBody};
  std::optional<http::request_parser<http::string_body>> parser_;
  std::optional<std::stop_source> unanswered_;  ///< Of the request that the handler has.
  const char* challenge_ = "";  ///< For the latest request, should it lack the token.
  std::string sending_, unsent_;
  std::array<char, 4096> unread_{};
  bool idle_ = true;
};

class WebServer::Listener : public std::enable_shared_from_this<Listener> {
 public:
  Listener(asio::io_context& loop, Site site)
      : site_(std::make_shared<const Site>(std::move(site))), acceptor_(loop), pause_(loop) {
    const Access& access = site_->access;
    try {
      const auto places = Tcp::resolver(loop).resolve(access.host(), std::to_string(access.port()));
      acceptor_ = Tcp::acceptor(loop, places.begin()->endpoint());
    } catch (const boost::system::system_error& error) {
      throw std::runtime_error(fmt::format("cannot listen on port {} of {}: {}; change --http",
                                           access.port(), access.host(), error.code().message()));
    }
  }

  void accept() {
    acceptor_.async_accept([self = shared_from_this()](const Fault& fault, Tcp::socket socket) {
      if (!self->acceptor_.is_open()) return;
      if (!fault) self->admit(std::move(socket));
      // Out of descriptors, the next try would fail at once too.
      self->pause_.expires_after(std::chrono::milliseconds(fault ? 100 : 0));
      self->pause_.async_wait([self](const Fault&) { self->accept(); });
    });
  }

  void close() {
    Fault ignored;
    std::ignore = acceptor_.close(ignored);
    for (const auto& weak : connections_) {
      if (const auto connection = weak.lock()) connection->close();
    }
  }

  Tcp::endpoint endpoint() const { return acceptor_.local_endpoint(); }

 private:
  void admit(Tcp::socket socket) {
    if (!make_room()) return;
    Fault ignored;
    std::ignore = socket.set_option(Tcp::no_delay(true), ignored);
    std::ignore = socket.non_blocking(true, ignored);
    const auto connection = std::make_shared<Connection>(std::move(socket), site_);
    connections_.push_back(connection);
    connection->read();
  }

  // Clients that connect and say nothing must not keep the probes out.
  bool make_room() {
    std::erase_if(connections_,
                  [](auto& weak) { return weak.expired() || !weak.lock()->is_open(); });
    if (connections_.size() < kMostConnections) return true;
    const auto idle_until = [](const auto& weak) { return weak.lock()->idle_until(); };
    const auto idlest = std::ranges::min_element(connections_, {}, idle_until);
    if (idle_until(*idlest) == asio::steady_timer::time_point::max()) return false;
    idlest->lock()->close();
    return true;
  }

  std::shared_ptr<const Site> site_;
  Tcp::acceptor acceptor_;
  asio::steady_timer pause_;
  std::vector<std::weak_ptr<Connection>> connections_;
};

WebServer::WebServer(asio::io_context& loop, Access access, HttpHandler handler, Duration patience)
    : listener_(
          std::make_shared<Listener>(loop, Site{std::move(access), std::move(handler), patience})) {
  listener_->accept();
}

WebServer::~WebServer() { listener_->close(); }

std::string WebServer::url() const {
  std::ostringstream text;
  text << "http://" << listener_->endpoint();
  return text.str();
}

}  // namespace twind::service
