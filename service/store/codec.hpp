#pragma once

#include "service/store/batch.hpp"

namespace twind::service {

// The blobs of format 1. Their layout is released: a change to it needs a new format version.
// Each decoder throws Damage.

/// A twin's snapshot, without `later`, and the batch in which it was taken.
struct StoredTwin {
  std::int64_t batch = 0;
  Snapshot snapshot;
};
std::string encode_twin(std::int64_t batch, const Snapshot& snapshot);
StoredTwin decode_twin(std::string_view blob);

std::string encode_log(const std::vector<LoggedSamples>& log);
std::vector<LoggedSamples> decode_log(std::string_view blob);

/// A chunk has at least one row.
std::string encode_past(const PastChunk& chunk);
PastChunk decode_past(std::string_view blob);

std::string encode_event(const Notice& notice);
Notice decode_event(std::string_view blob);

/// Of the last batch written.
struct StoredClock {
  std::int64_t batch = 0;
  Time now = kDawn;
  Duration skew{};
};
std::string encode_clock(const StoredClock& clock);
StoredClock decode_clock(std::string_view blob);

std::string encode_filters(const std::vector<std::string>& filters);
std::vector<std::string> decode_filters(std::string_view blob);

}  // namespace twind::service
