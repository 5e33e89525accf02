// The part of Service that hands out what topics say of the inputs' futures.

#include <algorithm>

#include <fmt/core.h>

#include "service/fleet/service.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {

/// Tells whether the message came on such a topic.
bool Service::take_bulletins(Subscription& subscription, const ingest::Message& message) {
  const TwinSpec& spec = subscription.spec();
  if (!spec.aheads) return false;
  const BulletinReader::Found found = subscription.bulletin_reader().read(message, host_.skew());
  if (!found.fault.empty()) {
    ++counts_.malformed;
    publisher_.warn("malformed", fmt::format("malformed message on {}: {}",
                                             in_quotes(message.topic), found.fault));
  }
  for (const BulletinIssue& issue : found.issues) {
    if (issue.id.empty()) {
      subscription.common_bulletins().take(issue);
      const auto keeper = std::ranges::find(
          fleet_.members(), &spec, [](const auto& entry) { return &entry.second.twin->spec(); });
      host_.foretold(keeper == fleet_.members().end() ? "" : keeper->first, issue);
      continue;
    }
    const ingest::Reading whose{.id = issue.id};
    if (Fleet::Member* member = member_for(spec, {&whose, 1})) {
      member->twin->bulletins().take(issue);
      host_.foretold(issue.id, issue);
    }
  }
  return found.is_ours;
}

/// For a twin that is new, or has just recalled what it knew.
void Service::share_bulletins(Twin& twin) {
  if (!twin.spec().aheads) return;
  for (Subscription& subscription : subscriptions_) {
    if (&subscription.spec() == &twin.spec())
      twin.bulletins().share(subscription.common_bulletins());
  }
}

}  // namespace twind::service
