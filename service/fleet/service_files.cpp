/// The part of Service that decides which twins there are: from files, snapshots and reloads.

#include <filesystem>

#include <fmt/format.h>

#include "service/fleet/service.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

// The replay of what was set aside, when an edit is undone.
constexpr Duration kLongestRecall = std::chrono::milliseconds(200);

/// Ids must differ across all shards, so that every shard refuses the same files.
void check_ids(const TwinSpecs& specs, const Shard& shard) {
  std::map<std::string_view, const TwinSpec*> owners;
  std::size_t ours = 0;
  for (const auto& spec : specs) {
    for (const Asset& asset : spec->assets) {
      const auto [owner, fresh] = owners.emplace(asset.id, spec.get());
      if (!fresh) {
        throw InputError({spec->file},
                         fmt::format("the id {} is also used by {}; give each twin its own",
                                     in_quotes(asset.id), owner->second->file));
      }
      if (shard.owns(asset.id) && ++ours > kMostTwins) {
        throw InputError({spec->file},
                         fmt::format("one process runs at most {} twins; use --shard", kMostTwins));
      }
    }
  }
}

SubscriptionIndex subscriptions_for(TwinSpecs specs, const Shard& shard,
                                    const std::shared_ptr<ingest::sparkplug::Network>& network) {
  check_ids(specs, shard);
  return {std::move(specs), network};
}

}  // namespace

Service::Service(TwinSpecs specs, Topics topics, Host& host, Shard shard)
    : host_(host),
      shard_(shard),
      publisher_(std::move(topics), host),
      subscriptions_(subscriptions_for(std::move(specs), shard, network_)) {
  enlist_listed();
}

void Service::enlist_listed() {
  for (const Subscription& subscription : subscriptions_) {
    for (const Asset& asset : subscription.spec().assets) {
      if (shard_.owns(asset.id)) share_bulletins(*fleet_.add(subscription.spec(), asset).twin);
    }
  }
}

void Service::recall(Snapshot snapshot) {
  if (!shard_.owns(snapshot.id)) return;
  Fleet::Member* member = fleet_.find(snapshot.id);
  if (member == nullptr && size() < kMostTwins) {
    if (const TwinSpec* spec = discoverer_of(snapshot)) member = &fleet_.add(*spec, {snapshot.id});
  }
  if (member != nullptr) return resume(*member, snapshot);
  if (unclaimed_.size() < kMostTwins) unclaimed_[snapshot.id] = std::move(snapshot);
}

/// The fleet that found this twin, even if its file has moved to another folder.
const TwinSpec* Service::discoverer_of(const Snapshot& snapshot) const {
  const std::filesystem::path file = snapshot.file();
  const TwinSpec* namesake = nullptr;
  for (const Subscription& subscription : subscriptions_) {
    if (!subscription.discovers()) continue;
    const std::filesystem::path candidate = subscription.spec().file;
    if (candidate == file) return &subscription.spec();
    if (candidate.filename() == file.filename()) namesake = &subscription.spec();
  }
  return namesake;
}

void Service::resume(Fleet::Member& member, const Snapshot& snapshot) {
  const TimeSlice slice(host_.work_clock(), {.length = kLongestRecall, .limit = kLongestRecall});
  const std::vector<std::string> changes = member.twin->recall(snapshot, host_.now(), keep_);
  if (!changes.empty()) {
    publisher_.warn("dropped", fmt::format("{}: {}", snapshot.id, fmt::join(changes, "; ")));
  }
  share_bulletins(*member.twin);
  if (member.twin->last_heard() != kDawn) member.heard = member.twin->last_heard();
}

void Service::reload(TwinSpecs specs) {
  SubscriptionIndex subscriptions = subscriptions_for(std::move(specs), shard_, network_);
  const Time now = host_.now();
  // The old twins and their specs last until the host has been shown the new ones.
  const Fleet::Members before = fleet_.disband();
  std::swap(subscriptions_, subscriptions);
  enlist_listed();
  for (auto& [id, snapshot] : std::exchange(unclaimed_, {})) recall(std::move(snapshot));
  for (const auto& [id, member] : before) recall(member.twin->remember(now));
  for (const auto& [id, member] : before) {
    const Twin* heir = find(id);
    publisher_.clear_retained(*member.twin, heir);
    host_.dismissed(id);
    if (heir != nullptr) continue;
    host_.shelved(member.twin->remember(now));
    publisher_.warn("gone", fmt::format("{}: no file has this twin any more, so it stops", id));
  }
  launch();
  introduce();
}

/// The twin that these readings, all of one id, are for; made now if they are its first.
Fleet::Member* Service::member_for(const TwinSpec& spec,
                                   std::span<const ingest::Reading> readings) {
  const std::string_view id = spec.fleet ? readings[0].id : spec.assets[0].id;
  Fleet::Member* member = fleet_.find(id);
  if (member != nullptr && &member->twin->spec() == &spec) return member;
  if (!spec.assets.empty() || !shard_.owns(id)) return nullptr;  // Another's, or not wanted.
  if (member != nullptr) {
    publisher_.warn("taken",
                    fmt::format("{}: readings for {} are ignored, since that twin is from {}",
                                spec.file, in_quotes(id), member->twin->spec().file));
    return nullptr;
  }
  if (size() >= kMostTwins) {
    counts_.samples += std::ssize(readings);
    counts_.overflow += std::ssize(readings);
    if (std::exchange(full_, true)) return nullptr;
    publisher_.warn("twins",
                    fmt::format("no room for twin {}, or any more: one process runs at most "
                                "{}. Their readings are counted as overflow",
                                in_quotes(id), kMostTwins));
    return nullptr;
  }
  full_ = full_ && size() > kMostTwins / 2;
  member = &fleet_.add(spec, {std::string(id)});
  share_bulletins(*member->twin);
  if (const auto known = unclaimed_.find(id); known != unclaimed_.end()) {
    resume(*member, unclaimed_.extract(known).mapped());
  }
  host_.enlisted(*member->twin);
  publisher_.publish_info(*member->twin);
  return member;
}

}  // namespace twind::service
