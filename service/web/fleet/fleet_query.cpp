#include "service/web/fleet/fleet_query.hpp"

#include <algorithm>
#include <array>

#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "service/fleet/fleet.hpp"
#include "service/requests/request_fields.hpp"
#include "service/web/query.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

Show read_show(const std::string& word) {
  constexpr std::array kWords{"all", "live", "degraded", "waiting", "alarms", "unjudged"};
  const auto place = std::ranges::find(kWords, word) - kWords.begin();
  if (place < std::ssize(kWords)) return static_cast<Show>(place);
  throw InputError(fmt::format("show is all, live, degraded, waiting, alarms or unjudged, not {}",
                               in_quotes(word)));
}

FleetOrder read_order(const std::string& text) {
  constexpr std::array kWords{"urgency", "id", "model", "status", "left", "age"};
  constexpr std::string_view kOfValue = "values.";
  const bool reversed = text.starts_with('-');
  const std::string word = text.substr(reversed ? 1 : 0);
  if (word.starts_with(kOfValue))
    return {FleetOrder::By::value, word.substr(kOfValue.size()), reversed};
  const auto place = std::ranges::find(kWords, word) - kWords.begin();
  if (place < std::ssize(kWords)) return {static_cast<FleetOrder::By>(place), "", reversed};
  throw InputError(fmt::format(
      "sort is urgency, id, model, status, left, age or values.NAME, after a - to reverse it, "
      "not {}",
      in_quotes(text)));
}

// A name is decoded once more, as that of an FMU's variable may hold a comma.
std::vector<std::string> read_columns(const std::string& list) {
  std::vector<std::string> names = absl::StrSplit(list, ',', absl::SkipEmpty());
  if (names.size() > FleetQuery::kMostColumns) {
    throw InputError(fmt::format("columns names at most {} variables, not {}",
                                 FleetQuery::kMostColumns, names.size()));
  }
  std::ranges::transform(names, names.begin(), percent_decoded);
  return names;
}

}  // namespace

FleetQuery::FleetQuery(const HttpQuery& query) {
  check_keys(as_request(query),
             {"search", "show", "sort", "columns", "variables", "offset", "limit"});
  for (const auto& [key, value] : query) {
    if (key == "search") search = value;
    if (key == "show") show = read_show(value);
    if (key == "sort") order = read_order(value);
    if (key == "columns") columns = read_columns(value);
    if (key == "variables") variables = value;
  }
  detailed = query.contains("sort") || query.contains("columns");
  offset = whole_number(query, "offset", 0, 0, kMostTwins);
  limit = whole_number(query, "limit", kMostTwins, 0, kMostTwins);
}

}  // namespace twind::service
