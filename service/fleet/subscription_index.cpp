#include "service/fleet/subscription_index.hpp"

#include <algorithm>
#include <utility>

namespace twind {

Intakes::Intakes(std::vector<std::shared_ptr<const TwinSpec>> specs) {
  for (std::uint32_t index = 0; index < specs.size(); ++index) {
    const Intake& intake = all_.emplace_back(std::move(specs[index]));
    for (const SignalTopic& topic : intake.topics()) tree_.add(topic.pattern.text(), index);
    const Sync& sync = intake.spec().sync;
    const Duration events = intake.spec().present_alarms ? sync.buffer : sync.publish;
    const Duration states = sync.publish_each ? Duration() : sync.publish;
    shortest_wait_ = std::min({shortest_wait_, states, events, sync.deadline});
  }
}

bool Intakes::listen(std::string_view topic) const {
  return std::ranges::any_of(tree_.candidates(topic),
                             [&](std::uint32_t index) { return all_[index].listens(topic); });
}

}  // namespace twind
