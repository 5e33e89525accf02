#include "service/offline/log_diagnoses.hpp"

#include <fmt/core.h>

namespace twind::service {

void LogDiagnoses::weigh(std::uint32_t twin, std::shared_ptr<const Evidence> evidence) {
  if (evidence && evidence->episode > kMostLogEpisodes) {
    overflowed_ = true;
    return;
  }
  Diagnoser& diagnoser = twins_[twin];
  Notices news;
  diagnoser.see(std::move(evidence));
  if (auto task = diagnoser.start(kNever)) {
    task->run();
    diagnoser.finish(*task, news);
  }
  for (Notice& notice : news) events_.push_back({twin, std::move(notice)});
}

void LogDiagnoses::amend(PassResult& result) {
  for (std::uint32_t twin = 0; twin < twins_.size(); ++twin) {
    Ending& ending = result.endings[twin];
    if (!ending.state) continue;
    weigh(twin, ending.state->evidence(true));
    if (const Notice* latest = twins_[twin].latest()) ending.diagnosis = *latest;
  }
  result.add_events(std::move(events_));
}

std::vector<std::string> LogDiagnoses::warnings() const {
  if (!overflowed_) return {};
  return {
      fmt::format("only the first {} episodes of mismatch of a twin are diagnosed; split the log",
                  kMostLogEpisodes)};
}

}  // namespace twind::service
