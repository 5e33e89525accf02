#pragma once

#include <span>
#include <vector>

#include "ingest/payload/decoder.hpp"
#include "service/ahead/bulletins.hpp"

namespace twind::service {

/// Gives one twin the present values of inputs that have had no reading, from their files or
/// topics.
class StandIns {
 public:
  /// The spec must outlive it.
  explicit StandIns(const TwinSpec& spec);

  /// One message's readings, with one of each such input for each of their stamps. Empty if there
  /// is none to add. `arrival` is on the wall clock.
  std::vector<ingest::Reading> complete(std::span<const ingest::Reading> readings, Time arrival,
                                        const Bulletins& bulletins);

  void serialise(Archive& archive);

 private:
  const TwinSpec* spec_;
  std::vector<std::size_t> unheard_;  ///< Places in aheads_of().
};

}  // namespace twind::service
