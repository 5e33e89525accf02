#pragma once

/// Puts a fleet's twins in order.

#include <array>
#include <string>
#include <vector>

#include "service/fleet/fleet.hpp"
#include "service/web/fleet/fleet_query.hpp"

namespace twind::service {

/// Of a twin's active alarms on the future, the one whose condition is expected first.
struct TimeLeft {
  double seconds = kNoValue;
  const std::string* alarm = nullptr;  ///< Null if there is none.
};

TimeLeft time_left(const Fleet::Member& member, Time now);

/// The seconds since the stamp of its newest sample; kNoValue if it has had none.
double data_age(const Fleet::Member& member, Time now);

/// The latest that was worked out of one of its blueprint's quantities, or kNoValue.
double latest_value(const Fleet::Member& member, const Quantity* quantity);

/// Collects twins, and gives a page of them in a time that is linear in their number.
class Ranking {
 public:
  Ranking(FleetOrder order, Time now, std::size_t most);

  /// The twin must outlive this. `quantity` is its own of the order's variable, if it has one.
  void add(const Fleet::Members::value_type& twin, const Quantity* quantity);

  std::size_t size() const { return entries_.size(); }
  std::vector<const Fleet::Member*> page(std::size_t offset, std::size_t limit) const;

 private:
  struct Key {
    std::string_view text{};
    std::array<double, 3> numbers{};
    bool unknown = false;  ///< It then comes last, whichever way the order runs.
  };
  struct Entry {
    Key key;
    std::string folded_id;
    const Fleet::Members::value_type* twin;
  };

  Key key_of(const Fleet::Member& member, const Quantity* quantity) const;
  bool precedes(const Entry& a, const Entry& b) const;

  FleetOrder order_;
  Time now_;
  std::vector<Entry> entries_;
};

}  // namespace twind::service
