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

// nlohmann's parser can check that as it goes, but then takes quadratic time over a long plan.
void check_depth(const Json& value, int depth) {  // NOLINT(misc-no-recursion): it is the limit.
  if (depth > kDeepestRequest) {
    throw InputError(fmt::format("a request nests at most {} deep", kDeepestRequest));
  }
  if (!value.is_structured()) return;
  for (const Json& inner : value) check_depth(inner, depth + 1);
}

}  // namespace

Json parse_request(std::string_view payload, std::size_t longest) {
  if (payload.size() > longest) {
    throw InputError(fmt::format("a request is at most {} bytes", longest));
  }
  if (trimmed(payload).empty()) return Json::object();
  Json request = Json::parse(payload, nullptr, false);
  check_depth(request, 0);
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
