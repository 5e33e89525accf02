#include "service/wire/limited_log.hpp"

#include <algorithm>
#include <utility>

#include <spdlog/spdlog.h>

namespace twind::service {
namespace {

constexpr Duration kPeriod = std::chrono::seconds(10);
constexpr int kLinesAtOnce = 5;

}  // namespace

void LimitedLog::warn(std::string_view kind, Time now, std::string_view line) {
  if (const auto text = allowed(kind, now, line)) spdlog::warn("{}", *text);
}

void LimitedLog::inform(std::string_view kind, Time now, std::string_view line) {
  if (const auto text = allowed(kind, now, line)) spdlog::info("{}", *text);
}

std::optional<std::string> LimitedLog::allowed(std::string_view kind, Time now,
                                               std::string_view line) {
  Allowance& allowance = allowances_[kind];
  if (allowance.spent_until > now + (kLinesAtOnce - 1) * kPeriod) {
    ++allowance.left_out;
    return std::nullopt;
  }
  allowance.spent_until = std::max(allowance.spent_until, now) + kPeriod;
  const std::int64_t left_out = std::exchange(allowance.left_out, 0);
  if (left_out == 0) return std::string(line);
  return fmt::format("{} (and {} more like it since the last)", line, left_out);
}

}  // namespace twind::service
