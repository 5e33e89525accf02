#include "service/limited_log.hpp"

#include <algorithm>

#include <spdlog/spdlog.h>

namespace twind {
namespace {

constexpr Duration kPeriod = std::chrono::seconds(10);
constexpr int kBurst = 5;

}  // namespace

void LimitedLog::warn(std::string_view kind, Time now, std::string_view line) {
  Allowance& allowance = allowances_[kind];
  if (allowance.spent_until > now + (kBurst - 1) * kPeriod) {
    ++allowance.left_out;
    return;
  }
  allowance.spent_until = std::max(allowance.spent_until, now) + kPeriod;
  if (allowance.left_out == 0) {
    spdlog::warn("{}", line);
  } else {
    spdlog::warn("{} (and {} more like it since the last)", line, allowance.left_out);
  }
  allowance.left_out = 0;
}

}  // namespace twind
