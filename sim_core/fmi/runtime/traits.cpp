#include "sim_core/fmi/runtime/traits.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace twind::fmi {
namespace {

constexpr int kTestPoints = 16;
constexpr double kLeastSpread = 0.01, kFirstTestTime = 1e-3, kLastTestTime = 1e5;
constexpr std::size_t kPointsForCauses = 3;
constexpr std::size_t kMostTimeDriven = 64;
constexpr double kProbeShare = 1e-3;

class TraitFinder {
 public:
  explicit TraitFinder(const Package& package) : package_(package), layout_(package.layout) {}

  Traits find(double spread) {
    find_start();
    if (package_.description.is_co_simulation) {
      traits_.has_memory = traits_.leaves_trace = true;
      return std::move(traits_);
    }
    choose_points(spread);
    traits_.leaves_trace = !passes([&] { return forgets_its_steps(); });
    passes([&] { return repeats_in_each_mode(); });
    traits_.has_memory = traits_.has_memory || traits_.leaves_trace || declares_memory() ||
                         !passes([&] { return forgets_its_inputs(); });
    traits_.saves = traits_.has_memory && package_.description.offers_saving &&
                    passes([&] { return restores_what_it_saved(); });
    // A delay that is longer than the time to the first event cannot have shown.
    if (traits_.saves && std::isfinite(first_event_)) traits_.leaves_trace = true;
    passes([&] { return find_computed_starts(); });
    passes([&] { return find_causes(); });
    return std::move(traits_);
  }

 private:
  template <class Test>
  static bool passes(const Test& test) {
    try {
      return test();
    } catch (const FmuError&) {
      return false;
    }
  }

  TestWalk started_at(const Point& point) {
    instance_.reset();
    if (!binary_ || package_.description.is_single) binary_ = package_.load();
    instance_ = std::make_unique<Instance>(package_, *binary_);
    const double next_event = instance_->start(point).next_event;
    return {*instance_, package_, next_event};
  }

  Readings glance_at(Point point) {
    point.time = std::min(point.time, std::midpoint(traits_.start.time, first_event_));
    visit(*instance_, package_, point);
    return read_all(*instance_, package_);
  }

  void find_start() {
    traits_.start = package_.defaults;
    first_event_ = started_at(package_.defaults).next_event();
    instance_->get_states(std::span(traits_.start.values).subspan(layout_.first_state));
    traits_.shown.resize(layout_.shown.size());
    instance_->get(layout_.shown, traits_.shown);
    traits_.states.resize(layout_.state_count());
    traits_.causes.resize(layout_.state_count() + layout_.shown.size());
  }

  /// A point at which the FMU fails is left out.
  void choose_points(double spread) {
    Random random;
    std::optional<TestWalk> walk;
    for (int i = 0; i < kTestPoints; ++i) {
      const double share = i / (kTestPoints - 1.0);
      Point point = scattered(package_, traits_.start,
                              kLeastSpread * std::pow(spread / kLeastSpread, share), random);
      point.time += kFirstTestTime * std::pow(kLastTestTime / kFirstTestTime, share);
      const bool is_sound = passes([&] {
        if (!walk) {
          walk.emplace(started_at(package_.defaults));
          traits_.baseline = walk->through(traits_.points);
        }
        const Readings more = walk->through({&point, 1});
        traits_.baseline.insert(traits_.baseline.end(), more.begin(), more.end());
        traits_.has_memory = traits_.has_memory || walk->had_step_event();
        return true;
      });
      if (is_sound) traits_.points.push_back(std::move(point));
      if (!is_sound) walk.reset();
    }
  }

  /// Those of the points that it also takes with no event.
  std::span<const Point> calm_points() const {
    return std::span(traits_.points).first(std::min(calm_, traits_.points.size()));
  }

  bool forgets_its_steps() {
    std::vector<Readings> alone;
    passes([&] {
      for (const Point& point : traits_.points) {
        started_at(package_.defaults);
        alone.push_back(glance_at(point));
      }
      return true;
    });
    calm_ = alone.size();
    started_at(package_.defaults);
    const auto is_as_alone = [&](std::size_t i) {
      const Readings readings = glance_at(traits_.points[i]);
      traits_.repeats = traits_.repeats && agree(readings, alone[i]);
      return agree(readings, alone[i], kSolverNoise);
    };
    for (std::size_t i = 0; i < calm_; ++i) {
      if (!is_as_alone(i)) return false;
      instance_->complete_step();
    }
    for (std::size_t i = calm_; i-- > 0;) {
      if (!is_as_alone(i)) return false;
    }
    return true;
  }

  struct Stop {
    double time;
    std::vector<double> states;
    Readings readings;
  };

  /// Takes the walk to the point, or to an event before it, and says what is there.
  Stop stop_at(TestWalk& walk, const Point& point) {
    const double time = std::min(point.time, walk.next_event());
    walk.through({&point, 1});
    std::vector<double> states(layout_.state_count());
    instance_->get_states(states);
    return {time, std::move(states), read_all(*instance_, package_)};
  }

  bool repeats_in_each_mode() {
    TestWalk walk = started_at(package_.defaults);
    for (const Point& point : traits_.points) {
      const auto [now, states, wanted] = stop_at(walk, point);
      instance_->look_twice(false);
      for (const Point* other : {&traits_.start, &traits_.points.back()}) {
        instance_->move_to(std::midpoint(traits_.start.time, now), layout_.states_at(*other));
        read_all(*instance_, package_);
        instance_->move_to(now, states);
        traits_.repeats = traits_.repeats && agree(read_all(*instance_, package_), wanted);
      }
      instance_->look_twice(true);
    }
    return true;
  }

  bool declares_memory() const {
    const auto remembers = [&](std::size_t index) {
      const Scalar& scalar = package_.description.scalars[index];
      return scalar.causality != Causality::input || !scalar.is_real();
    };
    return package_.description.indicators > 0 || std::isfinite(first_event_) ||
           std::ranges::any_of(layout_.discrete, remembers);
  }

  /// Both those that it started with, and those that came later.
  bool forgets_its_inputs() {
    if (traits_.points.empty()) return false;
    Point first = traits_.points.front();
    first.time = traits_.start.time;
    const auto settled = [&] {
      glance_at(traits_.points.front());
      instance_->run_event(traits_.points.front().values);
      return glance_at(traits_.points.front());
    };
    started_at(first).through(traits_.points);
    const Readings after_a_walk = settled();
    started_at(package_.defaults);
    return agree(after_a_walk, settled(), traits_.noise());
  }

  bool restores_what_it_saved() {
    const std::span<const Point> points = traits_.points;
    const auto rest = points.subspan(points.size() / 2);
    TestWalk walk = started_at(package_.defaults);
    walk.through(points.first(points.size() / 2));
    const double next_event = walk.next_event();
    const std::vector<double> held(instance_->held().begin(), instance_->held().end());
    const std::string saved = instance_->save();
    const Readings wanted = walk.through(rest);
    const auto goes_on_alike = [&] {
      instance_->restore(saved, held);
      return agree(TestWalk(*instance_, package_, next_event).through(rest), wanted,
                   traits_.noise());
    };
    if (!goes_on_alike()) return false;
    instance_.reset();
    binary_.reset();
    started_at(package_.defaults);
    return goes_on_alike();
  }

  bool find_computed_starts() {
    Point other = package_.defaults;
    for (std::size_t value = 0; value < layout_.first_state; ++value) {
      const Scalar& scalar = package_.scalar_of(value);
      double& x = other.values[value];
      const double step = kProbeShare * (x == 0 ? scalar.nominal : std::abs(x));
      if (scalar.is_real()) x += x + step <= scalar.max ? step : -step;
    }
    started_at(other);
    std::vector<double> states(layout_.state_count());
    instance_->get_states(states);
    for (std::size_t s = 0; s < states.size(); ++s) {
      traits_.states[s].starts_from_a_number =
          package_.scalar_of(layout_.first_state + s).is_exact &&
          states[s] == layout_.states_at(traits_.start)[s];
    }
    return true;
  }

  /// The rates, and then what is shown.
  Readings effects_at(const Point& point) {
    Readings effects = glance_at(point);
    effects.resize(layout_.state_count() + layout_.shown.size());
    instance_->get(layout_.shown, std::span(effects).subspan(layout_.state_count()));
    return effects;
  }

  bool find_causes() {
    started_at(package_.defaults);
    const auto points = calm_points().first(std::min(kPointsForCauses, calm_points().size()));
    std::vector<Readings> effects;
    for (const Point& point : points) effects.push_back(effects_at(point));
    if (!points.empty()) find_identities(points, effects);
    for (std::size_t value = layout_.first_input; value < layout_.values.size(); ++value) {
      for (std::size_t i = 0; i < points.size(); ++i) {
        Point moved = points[i];
        moved.values[value] = std::lerp(moved.values[value], traits_.start.values[value], 0.5);
        const Readings now = effects_at(moved);
        for (std::size_t row = 0; row < now.size(); ++row) {
          std::vector<std::size_t>& causes = traits_.causes[row];
          const bool is_known = !causes.empty() && causes.back() == value;
          if (!is_known && !agree({&now[row], 1}, {&effects[i][row], 1}, traits_.noise()))
            causes.push_back(value);
        }
      }
    }
    find_time_driven();
    return true;
  }

  void find_identities(std::span<const Point> points, std::span<const Readings> effects) {
    const std::size_t count = layout_.state_count();
    for (std::size_t s = 0; s < count; ++s) {
      const std::string& name = package_.scalar_of(layout_.first_state + s).name;
      for (std::size_t row = 0; row < effects.front().size(); ++row) {
        std::size_t alike = 0;
        while (alike < points.size() && effects[alike][row] == layout_.states_at(points[alike])[s])
          ++alike;
        if (alike < points.size() || row == s) continue;
        if (row < count) {
          traits_.states[row].has_own_rate = false;
        } else if (!traits_.states[s].alias && (name.starts_with('_') || name.starts_with('$'))) {
          traits_.states[s].alias = row - count;
        }
      }
    }
  }

  /// Looks along a walk, since a source may begin with an event. If the FMU shows no variable that
  /// is of time alone, those that also rest on the states must do.
  void find_time_driven() {
    std::set<std::size_t> on_time, on_states;
    TestWalk walk = started_at(package_.defaults);
    for (const Point& point : traits_.points) {
      Stop stop = stop_at(walk, point);
      const auto note_changes = [&](double time, std::set<std::size_t>& rows) {
        instance_->move_to(time, stop.states);
        const Readings after = read_all(*instance_, package_);
        for (std::size_t row = 0; row < after.size(); ++row) {
          if (!agree({&stop.readings[row], 1}, {&after[row], 1}, traits_.noise())) rows.insert(row);
        }
      };
      const double later = stop.time + kProbeShare * (point.time - traits_.start.time);
      note_changes(std::min(later, std::midpoint(stop.time, walk.next_event())), on_time);
      for (double& state : stop.states) state *= 1 - kProbeShare;
      note_changes(stop.time, on_states);
      traits_.rates_use_time = !on_time.empty() && *on_time.begin() < stop.states.size();
    }
    for (const bool pure : {true, false}) {
      if (!traits_.time_driven.empty()) return;
      for (const std::size_t row : on_time) {
        if (row < layout_.state_count() || (pure && on_states.contains(row))) continue;
        if (traits_.time_driven.size() < kMostTimeDriven)
          traits_.time_driven.push_back(layout_.computed[row - layout_.state_count()]);
      }
    }
  }

  const Package& package_;
  const Layout& layout_;
  std::unique_ptr<Binary> binary_;
  std::unique_ptr<Instance> instance_;
  Traits traits_;
  double first_event_ = HUGE_VAL;
  std::size_t calm_ = 0;
};

}  // namespace

Traits find_traits(const Package& package, double spread) {
  return TraitFinder(package).find(spread);
}

}  // namespace twind::fmi
