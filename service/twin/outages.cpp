#include "service/twin/outages.hpp"

#include <fmt/core.h>

#include "sim_core/base/archive.hpp"

namespace twind::service {

void Outages::begin(std::uint32_t signal, Time now, std::string_view why, Notices& news) {
  doubted_.erase(signal);
  if (!since_.emplace(signal, now).second) return;
  const std::string& name = spec_->blueprint->channels[signal].name;
  news.push_back({now, NoticeKind::dropout, name, fmt::format("{} is out: {}", name, why)});
}

void Outages::end(std::uint32_t signal, Time now, Notices& news) {
  doubted_.erase(signal);
  const auto ended = since_.extract(signal);
  if (!ended) return;
  const std::string& name = spec_->blueprint->channels[signal].name;
  news.push_back({now, NoticeKind::recovered, name,
                  fmt::format("{} is back after {}", name, describe(now - ended.mapped()))});
}

void Outages::expect_by(std::uint32_t signal, Time deadline) {
  doubted_.insert(signal);
  deadline_ = deadline;
}

void Outages::show(Time now, Report& report, Notices& news) {
  while (now >= deadline_ && !doubted_.empty()) {
    begin(*doubted_.begin(), now, "its node has not answered a rebirth request", news);
  }
  for (const auto& [signal, since] : since_) report.signals.at(signal).silent = true;
}

void Outages::serialise(Archive& archive) {
  for (std::uint32_t signal = 0; signal < spec_->sources.size(); ++signal) {
    if (!spec_->sources[signal].is_by_exception()) continue;
    Time since = since_.contains(signal) ? since_[signal] : kNever;
    archive.serialise(stored_name(*spec_->blueprint, signal), since);
    if (since != kNever) since_[signal] = since;
  }
}

}  // namespace twind::service
