#include "service/requests/requests.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "service/forecast/question.hpp"
#include "service/requests/request_fields.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

constexpr int kDeepestRequest = 16;

}  // namespace

Json parse_request(std::string_view payload) {
  if (payload.size() > kLongestRequest) {
    throw InputError(fmt::format("a request is at most {} bytes", kLongestRequest));
  }
  if (trimmed(payload).empty()) return Json::object();
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
    if (depth <= kDeepestRequest) return true;
    throw InputError(fmt::format("a request nests at most {} deep", kDeepestRequest));
  };
  Json request = Json::parse(payload, limit_depth, false);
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
