#include "ingest/mqtt/address.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/core.h>

#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

constexpr int kHighestPort = 65535;
constexpr auto kNowhere = std::string_view::npos;

struct Scheme {
  std::string_view name;
  bool tls;
  bool websocket;
  int port;
};

constexpr std::array<Scheme, 6> kSchemes{{{"mqtt", false, false, 1883},
                                          {"mqtts", true, false, 8883},
                                          {"ws", false, true, 80},
                                          {"wss", true, true, 443},
                                          {"tcp", false, false, 1883},
                                          {"ssl", true, false, 8883}}};

[[noreturn]] void refuse(std::string_view url, std::string_view fault) {
  throw InputError(
      fmt::format("the broker URL {} {}; write mqtt://HOST:PORT, or the same with mqtts, ws or wss",
                  in_quotes(url.substr(0, url.find('?'))), fault));
}

bool is_host(std::string_view host) {
  if (host.size() > 2 && host.front() == '[' && host.back() == ']') {
    return lower_case(host).find_first_not_of("0123456789abcdef:.", 1) == host.size() - 1;
  }
  return !host.empty() &&
         lower_case(host).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") == kNowhere;
}

int read_port(std::string_view text, std::string_view url) {
  int port = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), port);
  if (error != std::errc{} || end != text.data() + text.size() || port < 1 || port > kHighestPort) {
    refuse(url, "needs a port from 1 to 65535");
  }
  return port;
}

}  // namespace

std::string BrokerAddress::url() const {
  return fmt::format("{}{}://{}:{}{}", websocket ? "ws" : "mqtt", tls ? "s" : "", host, port, path);
}

std::string BrokerAddress::shown() const {
  const std::string whole = url();
  return whole.substr(0, whole.find('?'));
}

BrokerAddress parse_broker_url(std::string_view url) {
  if (url.find('@') != kNowhere) {  // Not quoted, since it may hold a password.
    throw InputError("the broker URL holds a user name; use --username and --password-file");
  }
  std::string_view rest = url;
  std::string name = "mqtt";
  if (const auto mark = rest.find("://"); mark != kNowhere) {
    name = lower_case(rest.substr(0, mark));
    rest.remove_prefix(mark + 3);
  }
  const auto scheme = std::ranges::find(kSchemes, name, &Scheme::name);
  if (scheme == kSchemes.end()) refuse(url, "has an unknown scheme");
  BrokerAddress address{.tls = scheme->tls, .websocket = scheme->websocket, .port = scheme->port};

  if (const auto slash = rest.find('/'); slash != kNowhere) {
    const std::string_view path = rest.substr(slash);
    if (!address.websocket && path != "/") refuse(url, "has a path, which only ws and wss take");
    if (!is_mqtt_string(path) || path.find(' ') != kNowhere) refuse(url, "has a bad path");
    if (address.websocket) address.path = path;
    rest = rest.substr(0, slash);
  }
  if (const auto colon = rest.rfind(':'); colon != kNowhere && !rest.ends_with(']')) {
    address.port = read_port(rest.substr(colon + 1), url);
    rest = rest.substr(0, colon);
  }
  if (!is_host(rest)) refuse(url, "needs a host name or address (IPv6 in brackets)");
  address.host = rest;
  return address;
}

bool can_publish_to(std::string_view topic) {
  return !topic.empty() && !has_wildcard(topic) && is_mqtt_string(topic);
}

bool can_subscribe_to(std::string_view filter) {
  return !filter.empty() && wildcard_fault(filter).empty() && is_mqtt_string(filter);
}

}  // namespace twind::ingest
