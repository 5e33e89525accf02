#include "service/forecast/forecast_queue.hpp"

#include <utility>

namespace twind::service {

std::shared_ptr<ForecastQueue::Turn> ForecastQueue::join(std::function<void()> call) {
  if (waiting_.size() >= sweep_at_) {
    std::erase_if(waiting_, [](const auto& turn) { return turn.expired(); });
    sweep_at_ = 2 * waiting_.size() + kMostCalled;
  }
  auto turn = std::make_shared<Turn>(Turn{std::move(call)});
  waiting_.push_back(turn);
  return turn;
}

void ForecastQueue::run(Time now) {
  if (waiting_.empty()) return;
  std::erase_if(called_, [&](const auto& weak) {
    const std::shared_ptr<Turn> turn = weak.lock();
    return !turn || (!turn->begun && now - turn->called >= kLongestHeld);
  });
  for (; !waiting_.empty() && called_.size() < kMostCalled; waiting_.pop_front()) {
    const std::shared_ptr<Turn> turn = waiting_.front().lock();
    if (!turn) continue;
    called_.push_back(turn);
    turn->called = now;
    turn->call();
  }
}

}  // namespace twind::service
