#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "service/twin/past.hpp"

namespace twind::service {

/// What a daemon needs, besides its twins, to go on where the last one stopped.
struct Resumption {
  Time reached = kDawn;              ///< On the paced clock; kDawn in a new store.
  Duration skew{};                   ///< The wall clock less the paced one.
  std::vector<std::string> filters;  ///< What it had subscribed to.
  std::optional<Time> away_since{};  ///< On the wall clock, if it had long been without its broker.
};

/// One twin's samples, in the order of their admission.
struct LoggedSamples {
  std::string id;
  std::vector<Sample> samples;
};

struct KeptPast {
  std::string id;
  PastChunk chunk;
};

struct KeptEvent {
  std::string id;
  Time time{};    ///< On the paced clock.
  Notice notice;  ///< As published.
};

/// What one transaction writes. Snapshots are taken last, so each holds its twin's samples of this
/// batch and of all before it.
struct Batch {
  std::int64_t number = 0;   ///< From 1, and never used twice in one file.
  std::int64_t covered = 0;  ///< If above 0, snapshots hold all samples up to that batch.
  Time now{};
  Duration skew{};
  std::optional<Time> away_since;
  std::optional<std::vector<std::string>> filters;
  std::vector<LoggedSamples> log;
  std::set<std::string> forgotten;
  std::map<std::string, Snapshot> shelved;  ///< Snapshots of twins that are dormant from now on.
  std::vector<Snapshot> snapshots;
  std::vector<KeptPast> pasts;
  std::vector<KeptEvent> events;
  std::size_t bytes = 0;  ///< Roughly what it takes in memory.
};

}  // namespace twind::service
