#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "service/fleet/fleet.hpp"
#include "service/wire/payloads.hpp"

namespace twind::service {

/// The evidence on how far a twin can be trusted: its sensors' residuals, and its track record.
///
/// Both are worked out when they are asked for, by taking an earlier state through the samples
/// since, so a twin that nobody looks at does no more filtering. The rollback window of a slow twin
/// holds too few of those, so an older state and its samples are kept here.
class Trust {
 public:
  static constexpr std::size_t kMostResiduals = 100;  ///< Of each sensor.

  /// Twins get a longer past, first come, first served, until these bytes might be used.
  static constexpr std::size_t kBudget = std::size_t{64} << 20;

  void admitted(const Twin& twin, const Sample& sample);
  void forget(const std::string& id);

  /// The reply of the route (docs/reference/http.md). It gives up after a tenth of a second.
  Json payload(const Fleet::Member& member, Host& host) const;

 private:
  /// A state that has taken every sample up to `reached`, where no correction can get any more.
  struct Mark {
    std::shared_ptr<const State> state;
    Time reached = kDawn;
  };

  struct Past {
    std::shared_ptr<const TwinSpec> spec;  ///< Outlives the states.
    Mark older, newer;
    std::vector<Sample> samples;  ///< All since `older`, as they came. The first may come twice.
    std::size_t since_newer = 0;
  };

  std::unique_ptr<State> start_of_replay(const Twin& twin, std::vector<Sample>& samples) const;

  std::unordered_map<std::string, Past> pasts_;
  std::size_t bytes_ = 0;
};

}  // namespace twind::service
