#pragma once

#include <optional>
#include <string>
#include <vector>

#include "service/web/http.hpp"

namespace twind::service {

/// The twins that `show` keeps, in the order of its words.
enum class Show { all, live, degraded, waiting, alarms, unjudged };

struct FleetOrder {
  /// In the order of the words for `sort`. Without that key, it is by the bytes of the ids.
  enum class By { urgency, id, model, status, left, age, value, bytes };

  By by = By::bytes;
  std::string variable{};  ///< For By::value.
  bool reversed = false;
};

/// What `GET /api/twins` is asked (docs/reference/http.md).
struct FleetQuery {
  static constexpr std::size_t kMostColumns = 12;

  /// Throws InputError for a bad key or value.
  explicit FleetQuery(const HttpQuery& query);

  std::string search;
  Show show = Show::all;
  FleetOrder order;
  std::vector<std::string> columns;
  bool detailed = false;                 ///< It has `sort` or `columns`, and so its rows say more.
  std::optional<std::string> variables;  ///< Asks for those that hold this text.
  std::size_t offset = 0, limit = 0;
};

}  // namespace twind::service
