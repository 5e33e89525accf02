#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace twind::service {

/// What reshard() did to one store, in twins.
struct StoreMoves {
  std::int64_t left = 0;
  std::int64_t came = 0;
  std::int64_t doubles = 0;  ///< Of those that came, the ones that it had a snapshot of already.
  std::int64_t held = 0;     ///< In the end.
};

/// Moves each twin, with its samples, history and events, to the store of the shard that owns it
/// among `shards`. `paths` are in the order of their shards, and name the stores of both the old
/// and the new ones; a new shard's is made. A twin is written before it is deleted, and no daemon
/// takes a store in between, so a run that is cut short is simply repeated.
/// Throws InputError, with no twin moved, if a store is in use, missing or out of place.
std::vector<StoreMoves> reshard(const std::vector<std::string>& paths, std::uint32_t shards);

}  // namespace twind::service
