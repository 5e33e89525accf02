#include "sim_core/fmi/runtime/discrete_state.hpp"

#include <algorithm>
#include <bit>

#include <absl/strings/escaping.h>

#include "sim_core/base/archive.hpp"
#include "sim_core/fmi/runtime/test_walk.hpp"

namespace twind::fmi {
namespace {

void serialise_sides(Archive& archive, std::string_view name, const Package& package,
                     Sides& sides) {
  Record::Wholes bits(sides.begin(), sides.end());
  archive.serialise(name, bits);
  archive.require(bits.size() == package.description.indicators, name);
  sides.assign(bits.begin(), bits.end());
}

void serialise_waypoint(Archive& archive, const Package& package, Waypoint& waypoint) {
  archive.serialise("time", waypoint.point.time);
  archive.serialise("values", waypoint.point.values);
  archive.require(waypoint.point.values.size() == package.layout.values.size(), "values");
  serialise_sides(archive, "before", package, waypoint.before);
  serialise_sides(archive, "after", package, waypoint.after.sides);
  archive.serialise("next_event", waypoint.after.next_event);
  archive.serialise("discrete", waypoint.after.discrete);
  archive.require(waypoint.after.discrete.size() == package.layout.discrete.size(), "discrete");
  archive.serialise("response", waypoint.after.response);
  archive.serialise("key", waypoint.key);
}

void serialise_state(Archive& archive, const Package& package, DiscreteState& state) {
  archive.serialise("key", state.key);
  archive.serialise("held", state.held);
  archive.require(state.held.size() == package.layout.first_state, "held");
  serialise_sides(archive, "sides", package, state.sides);
  archive.serialise("time", state.time);
  archive.serialise("next_event", state.next_event);
  archive.serialise("hurried", state.hurried);
  std::string text = absl::Base64Escape(state.saved);
  archive.serialise("saved", text);
  archive.require(absl::Base64Unescape(text, &state.saved), "saved");
  archive.list("path", state.path, [&](Archive& one, std::shared_ptr<const Waypoint>& shared) {
    Waypoint waypoint = shared ? *shared : Waypoint{};
    serialise_waypoint(one, package, waypoint);
    if (one.reading()) shared = std::make_shared<const Waypoint>(std::move(waypoint));
  });
}

}  // namespace

bool Signature::matches(const Signature& other) const {
  return sides == other.sides && next_event == other.next_event &&
         agree(discrete, other.discrete) && agree(response, other.response, kSolverNoise);
}

std::uint64_t key_after(std::uint64_t key, const Point& point) {
  Random hash = Random(key).fork(std::bit_cast<std::uint64_t>(point.time));
  for (const double value : point.values) hash = hash.fork(std::bit_cast<std::uint64_t>(value));
  return hash.bits();
}

void extend(Path& path, Waypoint waypoint) {
  const auto earlier = std::ranges::find_if(
      path, [&](const auto& one) { return one->after.matches(waypoint.after); });
  if (earlier != path.end()) {
    path.erase(earlier + 1, path.end());
  } else if (path.size() == kLongestPath) {
    path.clear();
  } else {
    waypoint.key = key_after(path.empty() ? 0 : path.back()->key, waypoint.point);
    path.push_back(std::make_shared<const Waypoint>(std::move(waypoint)));
  }
}

void serialise(Archive& archive, const Package& package, SharedState& state) {
  if (!archive.reading() && !state) return;
  archive.group("fmu", [&](Archive& own) {
    if (!own.same("checksum", package.checksum)) {
      own.losses().lines.emplace_back(
          "the FMU's discrete state is dropped: it is another FMU, which starts from the states");
      return;
    }
    DiscreteState copy = state ? *state : DiscreteState{};
    serialise_state(own, package, copy);
    if (own.reading()) state = std::make_shared<const DiscreteState>(std::move(copy));
  });
}

}  // namespace twind::fmi
