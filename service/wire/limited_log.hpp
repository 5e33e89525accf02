#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "sim_core/base/time.hpp"

namespace twind::service {

/// Warnings that outside traffic can cause without end. Of each kind, the first few are logged,
/// and then one every ten seconds, with the number left out.
class LimitedLog {
 public:
  /// `kind` must outlive the log; a literal does.
  void warn(std::string_view kind, Time now, std::string_view line);

  /// The same for good news, which is logged as information.
  void inform(std::string_view kind, Time now, std::string_view line);

 private:
  /// The line as it is to be logged; empty if it is left out.
  std::optional<std::string> allowed(std::string_view kind, Time now, std::string_view line);

  struct Allowance {
    Time spent_until = kDawn;
    std::int64_t left_out = 0;
  };

  std::map<std::string_view, Allowance> allowances_;
};

}  // namespace twind::service
