#include "service/web/server.hpp"

#include <deque>
#include <functional>
#include <optional>
#include <thread>
#include <vector>

#include <boost/asio/io_context.hpp>
#include <gmock/gmock.h>

#include "sim_core/base/input_error.hpp"
#include "tests/support/http_client.hpp"

namespace twind::service {
namespace {

using testing::HasSubstr;

constexpr const char* kToken = "0123456789abcdef";

/// A server that says back the method, path, query and body, on a thread of its own.
class Echo {
 public:
  explicit Echo(Duration patience = WebServer::kPatience)
      : server_(loop_, Access({"127.0.0.1:0"}), &Echo::answer, patience),
        url_(server_.url()),
        thread_([this] { loop_.run(); }) {}
  ~Echo() { loop_.stop(); }

  const std::string& url() const { return url_; }

 private:
  static void answer(const HttpRequest& request, const Respond& respond) {
    if (request.path == "/stream") {
      return respond({.body = "first ", .go_on = [&](const std::weak_ptr<HttpStream>& stream) {
                        stream.lock()->send(std::string(std::stoul(request.query), 'x'));
                        stream.lock()->send(" last");
                      }});
    }
    respond({200, request.method + "|" + request.path + "|" + request.query + "|" + request.body});
  }

  boost::asio::io_context loop_;
  WebServer server_;
  std::string url_;
  std::jthread thread_;
};

/// A server on the test's own thread, whose replies the test gives.
class Slow {
 public:
  struct Asked {
    HttpRequest request;
    Respond respond;
  };

  /// Turns the loop until `done`, or until that is past hoping for.
  bool turn_until(const std::function<bool()>& done) {
    while (!done() && loop.run_one_for(std::chrono::seconds(20)) > 0) {
    }
    return done();
  }
  bool is_asked(std::size_t count) {
    return turn_until([&] { return asked.size() == count; });
  }
  bool is_abandoned() {
    return turn_until([&] { return asked.back().request.abandoned.stop_requested(); });
  }

  boost::asio::io_context loop;
  std::vector<Asked> asked;
  WebServer server{loop, Access({"127.0.0.1:0"}),
                   [this](const HttpRequest& request, const Respond& respond) {
                     asked.push_back({request, respond});
                   }};
};

std::string get_of(const std::string& path) {
  return "GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n";
}

unsigned status_for(const Access& access, const HttpRequest& request) {
  return access.refusal(request).value_or(HttpReply()).status;
}

TEST(WebAccess, BeyondLoopbackNeedsAGoodToken) {
  for (const char* address : {"localhost:80", "127.0.0.2:0", "[::1]:8080"}) {
    EXPECT_NO_THROW(Access({address})) << address;
  }
  for (const char* address : {"0.0.0.0:80", "[::]:80", "127.example.org:80"}) {
    EXPECT_THROW(Access({address}), InputError) << address;
    EXPECT_THROW(Access({address, "short"}), InputError) << address;
    EXPECT_NO_THROW(Access({address, kToken})) << address;
  }
  for (const char* address : {"8080", ":8080", "localhost:", "localhost:65536", "[::1]"}) {
    EXPECT_THROW(Access({address, kToken}), InputError) << address;
  }
}

TEST(WebAccess, AllButTheProbesMustGiveTheToken) {
  const Access access({"0.0.0.0:80", kToken});
  const auto status = [&](const std::string& path, const std::string& authorization) {
    return status_for(access, {.path = path, .host = "192.0.2.7", .authorization = authorization});
  };
  EXPECT_EQ(status("/healthz", ""), 200);
  EXPECT_EQ(status("/readyz", ""), 200);
  EXPECT_EQ(status("/", "Bearer 0123456789abcdef"), 200);
  EXPECT_EQ(status("/", "basic bWU6MDEyMzQ1Njc4OWFiY2RlZg=="), 200);  // me:0123456789abcdef
  for (const char* wrong : {"", "Bearer", "Bearer ", "Bearer 0123456789abcdeF", kToken,
                            "Bearer 0123456789abcdef0", "Basic !!", "Basic bWU6"}) {
    EXPECT_EQ(status("/", wrong), 401) << wrong;
  }
}

TEST(WebAccess, AForeignHostOrOriginIsRefused) {
  const Access access({"127.0.0.1:8080", "", {"Twins.example.org"}});
  for (const char* host : {"localhost:9000", "127.0.0.1:8080", "[::1]:8080", "twins.example.org"}) {
    EXPECT_EQ(status_for(access, {.host = host}), 200) << host;
    EXPECT_EQ(status_for(access, {.host = host, .origin = std::string("http://") + host}), 200);
  }
  for (const char* host : {"", "evil.example:8080", "localhost.evil.example", "192.0.2.7"}) {
    EXPECT_EQ(status_for(access, {.host = host}), 403) << host;
  }
  for (const char* origin : {"null", "http://evil.example", "http://localhost:81"}) {
    EXPECT_EQ(status_for(access, {.host = "localhost:80", .origin = origin}), 403) << origin;
  }
}

TEST(WebServing, OneConnectionServesRequestAfterRequest) {
  const Echo echo;
  const Wire wire(echo.url());
  wire.send(
      "POST /a?b=c HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\nhi"
      "HEAD /quiet HTTP/1.1\r\nHost: localhost\r\n\r\n"
      "GET /last HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n");
  EXPECT_THAT(wire.read(), testing::AllOf(HasSubstr("POST|/a|b=c|hi"), testing::EndsWith("/last||"),
                                          testing::Not(HasSubstr("quiet"))));
}

TEST(WebServing, ARequestIsAbandonedWhenItsClientClosesOrResets) {
  for (const bool reset : {false, true}) {
    Slow slow;
    {
      const Wire wire(slow.server.url());
      wire.send(get_of("/a"));
      ASSERT_TRUE(slow.is_asked(1));
      wire.send("GET /unfinished");
      slow.loop.poll();
      EXPECT_FALSE(slow.asked[0].request.abandoned.stop_requested());
      if (reset) wire.reset_on_close();
    }
    EXPECT_TRUE(slow.is_abandoned()) << reset;
  }
}

TEST(WebServing, AClientThatHalfClosesCountsAsGoneButIsStillAnswered) {
  Slow slow;
  const Wire wire(slow.server.url());
  wire.send(get_of("/a"));
  wire.half_close();
  ASSERT_TRUE(slow.is_asked(1));
  ASSERT_TRUE(slow.is_abandoned());
  slow.asked[0].respond({200, "late"});
  EXPECT_THAT(wire.read("late"), testing::EndsWith("late"));
}

TEST(WebServing, RequestsThatComeDuringAWaitAreServedInOrder) {
  constexpr std::size_t kRequests = 100;  // More than is read ahead.
  Slow slow;
  const Wire wire(slow.server.url());
  const auto path = [](std::size_t i) { return "/" + std::string(1000, 'x') + std::to_string(i); };
  wire.send(get_of(path(0)));
  ASSERT_TRUE(slow.is_asked(1));
  for (std::size_t i = 1; i < kRequests; ++i) {
    wire.send(get_of(path(i)));
    slow.loop.poll();
  }
  for (std::size_t i = 0; i < kRequests; ++i) {
    ASSERT_TRUE(slow.is_asked(i + 1));
    EXPECT_EQ(slow.asked[i].request.path, path(i));
    EXPECT_FALSE(slow.asked[i].request.abandoned.stop_requested());
    slow.asked[i].respond({200, "ok"});
  }
}

TEST(WebServing, WhatIsTooLargeOrForeignIsRefused) {
  const Echo echo;
  EXPECT_EQ(fetch(echo.url(), "POST /", std::string(WebServer::kLargestBody, 'x')).status, 200);
  EXPECT_EQ(fetch(echo.url(), "POST /", std::string(1'000'000, 'x')).status, 413);
  EXPECT_EQ(fetch(echo.url(), "GET /", "", "A: " + std::string(20'000, 'x') + "\r\n").status, 431);
  EXPECT_EQ(fetch(echo.url(), "\x01\x02").status, 400);
  EXPECT_EQ(fetch(echo.url(), "GET /", "", "Host: evil.example\r\n").status, 403);
}

TEST(WebServing, AClientThatNeverFinishesIsDropped) {
  const Echo echo(std::chrono::milliseconds(50));
  const Wire wire(echo.url());
  wire.send("GET / HT");
  EXPECT_EQ(wire.read(), "");
}

TEST(WebServing, IdleClientsMakeWayForOneWithARequest) {
  const Echo echo(std::chrono::hours(1));
  std::deque<Wire> idlers;
  while (idlers.size() < WebServer::kMostConnections) idlers.emplace_back(echo.url());
  EXPECT_EQ(fetch(echo.url(), "GET /").status, 200);
  EXPECT_EQ(idlers.front().read(), "");
}

TEST(WebServing, AStreamGoesOnUntilItsReaderIsTooFarBehind) {
  const Echo echo;
  const auto streamed = [&](std::size_t bytes) {
    const Wire wire(echo.url());
    wire.send("GET /stream?" + std::to_string(bytes) + " HTTP/1.1\r\nHost: localhost\r\n\r\n");
    return wire.read(" last");
  };
  EXPECT_THAT(streamed(3), testing::EndsWith("\r\n\r\nfirst xxx last"));
  EXPECT_THAT(streamed(3), HasSubstr("X-Accel-Buffering: no\r\n"));
  EXPECT_THAT(streamed(WebServer::kMostUnsent), testing::Not(HasSubstr("last")));
}

TEST(WebServing, APortInUseIsNamed) {
  const Echo echo;
  boost::asio::io_context loop;
  EXPECT_THAT([&] { WebServer(loop, Access({echo.url().substr(7)}), {}); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("in use")));
}

}  // namespace
}  // namespace twind::service
