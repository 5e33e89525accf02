#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim_core/line/distribution.hpp"

namespace twind::line {

/// The most parts in one queue. One with no `capacity` counts as full here.
inline constexpr std::size_t kMostQueued = 100'000;

/// The most sources, the most queues and sinks, and the most machines.
inline constexpr std::size_t kMostOfAKind = 1'000;

struct Route {
  std::uint32_t store = 0;
  double chance = 1;  ///< Those of one sender add up to 1.
};

/// A queue or a sink.
struct Store {
  std::string name;
  Place place;
  bool sink = false;
  std::size_t capacity = kMostQueued;
  std::vector<std::uint32_t> takers{};   ///< The machines that take from it,
  std::vector<std::uint32_t> feeders{};  ///< and those that send to it.
};

struct Supply {
  std::string name;
  Place place;
  Distribution every;
  std::vector<Route> to;
};

struct Machine {
  std::string name;
  Place place;
  std::vector<std::uint32_t> from;  ///< In order of preference. With none, it never starves.
  std::vector<Route> to;
  Distribution cycle;
  std::optional<Distribution> uptime{}, repair{};
  std::optional<std::uint32_t> on_failure{};
};

/// A production line as its file describes it, with names resolved. Constant, and shared.
struct Layout {
  std::string description;
  std::vector<Supply> sources;
  std::vector<Store> stores;
  std::vector<Machine> machines;
};

/// What arithmetic on the mean times says of a machine.
struct Load {
  double demand = 0;    ///< Parts a second that reach it, given what those before it can make.
  double capacity = 0;  ///< Parts a second that it can make, less its repairs.
};

/// One for each machine. Blocking and failed parts are left out.
std::vector<Load> loads_of(const Layout& layout);

/// Dead ends, parts that nothing feeds, loops that can lock, and overload; each with its place.
std::vector<std::string> warnings_of(const Layout& layout);

}  // namespace twind::line
