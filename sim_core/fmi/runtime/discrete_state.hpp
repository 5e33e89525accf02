#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sim_core/fmi/package/instance.hpp"

namespace twind {
class Archive;
}

namespace twind::fmi {

inline constexpr std::size_t kLongestPath = 200;

/// All that can be seen of an FMU's discrete state from outside.
struct Signature {
  Sides sides{};
  double next_event = HUGE_VAL;
  std::vector<double> discrete{};  ///< Layout::discrete.
  std::vector<double> response{};  ///< Its rates, outputs and indicators at one fixed point.

  bool matches(const Signature& other) const;
};

/// An instance's initialisation, or one of its events.
struct Waypoint {
  Point point{};
  Sides before{};
  Signature after{};
  std::uint64_t key = 0;  ///< Of the whole path up to here.
};

/// The events that take a new instance into one discrete state. It is loop-erased: an event that
/// leads back to an earlier Signature cuts the path there.
using Path = std::vector<std::shared_ptr<const Waypoint>>;

/// Adds a waypoint, or cuts the path. Past kLongestPath it is lost, which leaves it empty.
void extend(Path& path, Waypoint waypoint);

/// What an FMU holds beyond its Point, and how to give that to another instance. Immutable.
struct DiscreteState {
  std::uint64_t key = 0;       ///< Instances with the same one are interchangeable.
  std::vector<double> held{};  ///< The parameters and inputs that it was made with.
  Sides sides{};               ///< A change in these is a state event.
  double time = 0;             ///< Of its latest event.
  double next_event = HUGE_VAL;
  int hurried = 0;      ///< State events in a row with next to no time between them.
  std::string saved{};  ///< As the FMU has serialised itself, if it can.
  Path path{};          ///< Else by this, unless it is lost.
};

using SharedState = std::shared_ptr<const DiscreteState>;

/// The key of what follows from `key` at a point.
std::uint64_t key_after(std::uint64_t key, const Point& point);

/// What was saved with another FMU is dropped, and that is said.
void serialise(Archive& archive, const Package& package, SharedState& state);

}  // namespace twind::fmi
