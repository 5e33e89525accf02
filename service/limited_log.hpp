#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "sim_core/time.hpp"

namespace twind {

/// Warnings that outside traffic can cause without end. Of each kind, the first few are logged,
/// and then one every ten seconds, with the number left out.
class LimitedLog {
 public:
  /// `kind` must outlive the log; a literal does.
  void warn(std::string_view kind, Time now, std::string_view line);

 private:
  struct Allowance {
    Time spent_until = kDawn;
    std::int64_t left_out = 0;
  };

  std::map<std::string_view, Allowance> allowances_;
};

}  // namespace twind
