#include "service/requests/requests.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "service/forecast/plan_request.hpp"
#include "service/requests/request_fields.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

constexpr int kDeepestRequest = 16;

// A pass of its own that keeps nothing: with a callback, keeping a long plan takes quadratic time.
bool check_depth(int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
  if (depth <= kDeepestRequest) return false;
  throw InputError(fmt::format("a request nests at most {} deep", kDeepestRequest));
}

}  // namespace

Json parse_request(std::string_view payload, std::size_t longest) {
  if (payload.size() > longest) {
    throw InputError(fmt::format("a request is at most {} bytes", longest));
  }
  if (trimmed(payload).empty()) return Json::object();
  Json request = Json::parse(payload, check_depth, false);
  request = Json::parse(payload, nullptr, false);
  if (request.is_object()) return request;
  throw InputError(fmt::format("a request is a JSON object, not {}", in_quotes(payload)));
}

std::vector<Sample> read_set(const Json& request, const Blueprint& blueprint, Time now) {
  check_keys(request, {"values", "reset", "token"});
  const bool resets = request.contains("reset");
  if (resets == request.contains("values") || (resets && request["reset"] != true)) {
    throw InputError(R"(set takes either {"values": {"NAME": 1.5}} or {"reset": true})");
  }
  if (resets) return {blueprint.reset(now)};
  return read_settings(request["values"], blueprint, now);
}

}  // namespace twind::service
