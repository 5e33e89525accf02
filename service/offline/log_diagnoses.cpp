#include "service/offline/log_diagnoses.hpp"

#include <fmt/core.h>

#include "sim_core/base/thread_pool.hpp"

namespace twind::service {

void LogDiagnoses::weigh(std::size_t twin, std::shared_ptr<const Evidence> evidence) {
  if (evidence && evidence->episode > kMostLogEpisodes) {
    overflowed_ = true;
    return;
  }
  auto& [diagnoser, news] = twins_[twin];
  diagnoser.see(std::move(evidence));
  if (auto task = diagnoser.start(kNever)) {
    task->run();
    diagnoser.finish(*task, news);
  }
}

void LogDiagnoses::amend(PassResult& result) {
  ThreadPool(usable_cores()).parallel_for(twins_.size(), [&](std::size_t twin) {
    Ending& ending = result.endings[twin];
    if (!ending.state) return;
    weigh(twin, ending.state->evidence(true));
    if (const Notice* latest = twins_[twin].diagnoser.latest()) ending.diagnosis = *latest;
  });
  std::vector<TwinEvent> events;
  for (std::uint32_t twin = 0; twin < twins_.size(); ++twin) {
    for (Notice& notice : twins_[twin].news) events.push_back({twin, std::move(notice)});
  }
  result.add_events(std::move(events));
}

std::vector<std::string> LogDiagnoses::warnings() const {
  if (!overflowed_) return {};
  return {
      fmt::format("only the first {} episodes of mismatch of a twin are diagnosed; split the log",
                  kMostLogEpisodes)};
}

}  // namespace twind::service
