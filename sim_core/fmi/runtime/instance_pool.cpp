#include "sim_core/fmi/runtime/instance_pool.hpp"

#include <algorithm>

namespace twind::fmi {
namespace {

constexpr std::size_t kMostInstances = 8, kMostBytesLoaded = std::size_t{32} << 20U;

// The keys of an instance that has no DiscreteState, and of one that is of no use as it is.
constexpr std::uint64_t kStateless = 0, kUseless = 1;

}  // namespace

bool InstancePool::differs(std::span<const double> held, const Point& point, Change change) const {
  for (std::size_t value = 0; value < held.size(); ++value) {
    if (held[value] != point.values[value] && fmu_.change(value) == change) return true;
  }
  return false;
}

bool InstancePool::needs_event(const DiscreteState* state, const Point& point) const {
  return state != nullptr && differs(state->held, point, Change::at_events);
}

bool InstancePool::serves(const Entry& entry, const DiscreteState* state,
                          const Point& point) const {
  if (entry.key != (state != nullptr ? state->key : kStateless) || entry.instance->is_spoilt())
    return false;
  return state != nullptr || !differs(entry.instance->held(), point, Change::at_start);
}

/// With no memory, all instances start alike but for what they take only then.
Point InstancePool::birth_for(const Point& point) const {
  Point birth = fmu_.package.defaults;
  for (std::size_t value = 0; value < fmu_.package.layout.first_input; ++value) {
    if (birth.values[value] != point.values[value] && fmu_.change(value) == Change::at_start)
      birth.values[value] = point.values[value];
  }
  return birth;
}

Instance& InstancePool::renewed() {
  const std::size_t most =
      std::clamp<std::size_t>(kMostBytesLoaded / fmu_.package.binary_size, 2, kMostInstances);
  const auto useless = std::ranges::find_if(
      entries_, [](const Entry& one) { return one.key == kUseless || one.instance->is_spoilt(); });
  if (useless != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, useless);
  } else if (entries_.size() < most) {
    entries_.emplace_front();
  } else {
    entries_.splice(entries_.begin(), entries_, std::prev(entries_.end()));
  }
  entries_.front().key = kUseless;
  fmu_.renewal.renew(entries_.front(), on_line_);
  latest().look_twice(!fmu_.traits.repeats);
  return latest();
}

void InstancePool::restore(const DiscreteState& state) {
  if (!state.saved.empty()) {
    const bool has_one =
        !entries_.empty() && entries_.front().key != kUseless && !latest().is_spoilt();
    if (!has_one) renewed().start(fmu_.package.defaults);
    entries_.front().key = kUseless;
    latest().restore(state.saved, state.held);
  } else if (!state.path.empty()) {
    replay(state.path);
  } else {
    throw FmuError("cannot go back to an earlier instant, since it cannot save its state");
  }
}

Instance& InstancePool::bind(const DiscreteState* state, const Point& point) {
  const auto found =
      std::ranges::find_if(entries_, [&](const Entry& one) { return serves(one, state, point); });
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
  } else if (state != nullptr) {
    restore(*state);
    entries_.front().key = state->key;
  } else {
    const Point birth = birth_for(point);
    renewed().start(birth);
    entries_.front().key = kStateless;
  }
  move(latest(), point);
  if (state == nullptr && differs(latest().held(), point, Change::at_events)) {
    latest().run_event(point.values);
    move(latest(), point);
  }
  return latest();
}

void InstancePool::move(Instance& instance, const Point& point) const {
  const std::span<const double> held = instance.held();
  for (std::size_t value = 0; value < held.size(); ++value) {
    if (held[value] != point.values[value] && fmu_.change(value) == Change::anytime)
      instance.set(value, point.values[value]);
  }
  instance.move_to(point.time, fmu_.package.layout.states_at(point));
}

/// Makes it the state of the latest instance. Its key is that of its path, if it rests on that.
SharedState InstancePool::enter(DiscreteState state) {
  state.held.assign(latest().held().begin(), latest().held().end());
  if (fmu_.traits.saves) {
    state.saved = latest().save();
  } else if (!state.path.empty()) {
    state.key = state.path.back()->key;
  }
  entries_.front().key = state.key;
  return std::make_shared<const DiscreteState>(std::move(state));
}

SharedState InstancePool::adapted(const SharedState& state, const Point& point) {
  if (state ? !differs(state->held, point, Change::at_start) : !fmu_.traits.has_memory)
    return state;
  if (state && state->path.empty()) {
    throw FmuError(
        "cannot be given another value of a fixed parameter while it runs; export that as tunable, "
        "or as an input");
  }
  DiscreteState next{.key = key_after(state ? state->key : 0, point),
                     .time = state ? state->time : point.time};
  if (fmu_.traits.leaves_trace) {
    next.next_event = renewed().start(point).next_event;
    next.sides = latest().sides();
    return enter(std::move(next));
  }
  next.path = state ? replay_with(state->path, point) : begin_path(point);
  next.sides = next.path.back()->after.sides;
  next.next_event = next.path.back()->after.next_event;
  return enter(std::move(next));
}

InstancePool::Fired InstancePool::fire(const SharedState& state, const Point& point, int hurried) {
  Path path = state ? state->path : begin_path(birth_for(point));
  Instance& instance = state ? bind(state.get(), point) : latest();
  entries_.front().key = kUseless;
  if (!state) move(instance, point);
  const Sides before = instance.sides();
  std::vector<double> rates(fmu_.package.layout.state_count()), new_rates = rates;
  const Outcome outcome = instance.arrive_at_event(point.values, rates);

  Fired fired{.state = {}, .states = rates, .terminates = outcome.terminates};
  instance.get_states(fired.states);
  instance.move_to(point.time, fired.states);
  DiscreteState next{.key = key_after(state ? state->key : 0, point),
                     .sides = instance.sides(),
                     .time = point.time,
                     .next_event = outcome.next_event,
                     .hurried = hurried};
  instance.get_derivatives(new_rates);
  fired.rates_jump = !agree(rates, new_rates, kSolverNoise);
  if (!path.empty()) {
    extend(path, {point, before, signature(path.front()->point, outcome.next_event)});
  }
  next.path = std::move(path);
  fired.state = enter(std::move(next));
  return fired;
}

SharedState InstancePool::after_step(const SharedState& state, const Point& point) {
  if (!fmu_.traits.leaves_trace) return state;
  return enter({.key = key_after(state->key, point),
                .sides = state->sides,
                .time = state->time,
                .next_event = state->next_event,
                .hurried = state->hurried});
}

void InstancePool::find_start(Point& point) {
  const std::size_t first_state = fmu_.package.layout.first_state;
  const std::span<double> states = std::span(point.values).subspan(first_state);
  std::ranges::copy(fmu_.package.layout.states_at(fmu_.package.defaults), states.begin());
  renewed().start(point);
  latest().get_states(states);
}

}  // namespace twind::fmi
