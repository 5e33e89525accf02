#include "service/web/query.hpp"

#include <absl/strings/numbers.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {

Json as_request(const HttpQuery& query) {
  Json request = Json::object();
  for (const auto& [key, value] : query) request[key] = value;
  return request;
}

std::size_t whole_number(const HttpQuery& query, const std::string& key, std::size_t usual,
                         std::size_t least, std::size_t most) {
  const auto given = query.find(key);
  if (given == query.end()) return usual;
  std::size_t number = 0;
  if (absl::SimpleAtoi(given->second, &number) && number >= least && number <= most) return number;
  throw InputError(fmt::format("{} is a whole number from {} to {}, not {}", key, least, most,
                               in_quotes(given->second)));
}

}  // namespace twind::service
