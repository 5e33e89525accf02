#include "estimation/analysis/long_run_behaviour.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace twind::estimation {
namespace {

constexpr double kLongestWait = 3e8;   // seconds: about ten years
constexpr double kWaitForClock = 3e6;  // for equations that read the time: about a month
constexpr double kQuiet = 1e-6;        // of all that a state has moved
constexpr double kRunaway = 1e30;      // times the largest starting value
constexpr int kFewestCycles = 3;       // in one window, to count as repeating
constexpr int kEnoughCycles = 100;

/// The times at which something recurs.
struct Beat {
  int count = 0;
  double first = 0, last = 0;

  void add(double seconds) {
    if (count++ == 0) first = seconds;
    last = seconds;
  }
  double period() const { return (last - first) / (count - 1); }
};

/// What one state did in one window.
struct Swing {
  double low = 0, high = 0, last = 0;
  double area = 0;
  Beat rises{};  ///< Through the middle of the window before.

  double range() const { return high - low; }
  double middle() const { return (low + high) / 2; }
};

struct Window {
  double length = 0;
  std::vector<Swing> states;
  std::vector<Beat> events;
};

class Search {
 public:
  Search(const Dynamics& dynamics, const Context& start)
      : dynamics_(dynamics),
        model_(dynamics.model()),
        start_(start),
        trial_(dynamics, start),
        linear_(dynamics),
        trajectory_(trial_.context()),
        moved_(model_.state_count()) {
    window_ = before_ = open_window(0);
  }

  LongRunBehaviour run() {
    linear_.move_to(trial_.context());
    behaviour_.start_modes = linear_.modes();
    const bool timed =
        dynamics_.structure().rates_use_time || model_.has_delays() || !model_.events().empty();
    const double first = std::clamp(1 / behaviour_.start_modes.fastest(), 1e-6, 1.0);
    for (double end = first; end < kLongestWait && follow_until(end); end *= 2) {
      if (is_quiet() ? !timed || end > kWaitForClock : repeats()) break;
    }
    behaviour_.seconds = trial_.seconds();
    judge();
    if (!dynamics_.structure().rates_use_time && !model_.has_delays()) seek_rest();
    if (behaviour_.ends_at_rest()) describe_rest();
    if (behaviour_.rest) {
      linear_.move_to(*behaviour_.rest);
      behaviour_.rest_modes = linear_.modes();
    }
    return behaviour_;
  }

 private:
  Window open_window(double length) const {
    Window window{length, {}, std::vector<Beat>(model_.events().size())};
    for (const double x : trial_.states()) window.states.push_back({x, x, x});
    return window;
  }

  /// Whether it got there. If not, the windows stay as they were.
  bool follow_until(double end) {
    Window window = open_window(end - trial_.seconds());
    for (const Time limit = start_.start + from_seconds(end); trial_.context().time < limit;) {
      const double from = trial_.seconds();
      if (!trial_.step(limit)) return false;
      trajectory_.add(trial_.context());
      for (const std::size_t event : trial_.fired()) window.events[event].add(trial_.seconds());
      for (std::size_t i = 0; i < moved_.size(); ++i) note(i, from, window.states[i]);
      if (runaway()) return false;
    }
    before_ = std::exchange(window_, std::move(window));
    return true;
  }

  void note(std::size_t state, double from, Swing& swing) {
    const double x = trial_.states()[state], length = trial_.seconds() - from;
    if (const double level = window_.states[state].middle(); swing.last < level && x >= level) {
      swing.rises.add(from + length * (level - swing.last) / (x - swing.last));
    }
    swing.area += length * (swing.last + x) / 2;
    swing.low = std::min(swing.low, x);
    swing.high = std::max(swing.high, x);
    swing.last = x;
    moved_[state] = std::max(moved_[state], std::abs(x - start_of(state)));
  }

  double start_of(std::size_t state) const { return start_.values[model_.first_state() + state]; }
  const std::string& name(std::size_t state) const {
    return model_.names()[model_.first_state() + state];
  }

  std::optional<std::size_t> runaway() const {
    for (std::size_t i = 0; i < moved_.size(); ++i) {
      if (moved_[i] > kRunaway * (1 + std::abs(start_of(i)))) return i;
    }
    return std::nullopt;
  }

  bool is_quiet(std::size_t state) const {
    const Swing& swing = window_.states[state];
    return swing.range() <= kQuiet * moved_[state] + 1e-12 * std::abs(swing.last);
  }
  bool is_quiet() const {
    for (std::size_t i = 0; i < moved_.size(); ++i) {
      if (!is_quiet(i)) return false;
    }
    return window_.length > 0;
  }

  std::optional<std::size_t> swinging(int cycles) const {
    for (std::size_t i = 0; i < moved_.size(); ++i) {
      if (!is_quiet(i) && window_.states[i].rises.count >= cycles) return i;
    }
    return std::nullopt;
  }
  std::optional<std::size_t> recurring(int cycles) const {
    for (std::size_t i = 0; i < window_.events.size(); ++i) {
      if (window_.events[i].count >= cycles) return i;
    }
    return std::nullopt;
  }
  double growth(std::size_t state) const {
    return window_.states[state].range() / before_.states[state].range();
  }
  bool repeats() const {
    const auto state = swinging(kEnoughCycles);
    return state ? std::abs(growth(*state) - 1) < 0.01 : recurring(kEnoughCycles).has_value();
  }

  void conclude(LongRunBehaviour::Kind kind, const std::string& subject) {
    behaviour_.kind = kind;
    behaviour_.subject = subject;
  }

  void judge() {
    using enum LongRunBehaviour::Kind;
    if (const auto stop = trial_.halt().stop) return conclude(stops, model_.events()[*stop].name);
    if (const auto state = runaway()) return conclude(runs_away, name(*state));
    if (const auto& failure = trial_.halt().failure) return conclude(fails, failure->message);
    if (is_quiet()) return conclude(settles, "");
    if (const auto event = recurring(kFewestCycles)) {
      behaviour_.period = window_.events[*event].period();
      return conclude(cycles, model_.events()[*event].name);
    }
    if (const auto state = swinging(kFewestCycles)) {
      const Swing& swing = window_.states[*state];
      behaviour_.period = swing.rises.period();
      behaviour_.low = swing.low;
      behaviour_.high = swing.high;
      dying_ = growth(*state) < 0.99;
      return conclude(oscillates, name(*state));
    }
    std::size_t state = 0;
    while (state + 1 < moved_.size() && is_quiet(state)) ++state;
    conclude(drifts, moved_.empty() ? "" : name(state));
  }

  void seek_rest() {
    using enum LongRunBehaviour::Kind;
    if (behaviour_.kind == stops || behaviour_.kind == cycles) return;
    const bool bounded = behaviour_.kind == settles || behaviour_.kind == oscillates;
    Context guess = bounded ? trial_.context() : start_;
    for (std::size_t i = 0; behaviour_.kind == oscillates && i < moved_.size(); ++i) {
      guess.values[model_.first_state() + i] = window_.states[i].area / window_.length;
    }
    if (!linear_.find_rest(guess, bounded ? moved_ : std::vector(moved_.size(), 1e-6))) return;
    for (std::size_t i = 0; bounded && i < moved_.size(); ++i) {
      double& value = guess.values[model_.first_state() + i];
      if (behaviour_.kind == settles &&
          std::abs(value - trial_.states()[i]) > 1e-3 * moved_[i] + 1e-9 * std::abs(value)) {
        return;  // Newton's method has found another one.
      }
      if (std::abs(value) < 1e-9 * moved_[i]) value = 0;
    }
    behaviour_.rest = std::move(guess);
    // A swing too lightly damped to be followed to its end.
    const auto decays = [](Eigenvalue value) { return value.real() < 0; };
    if (dying_ && std::ranges::all_of(linear_.modes().values, decays)) conclude(settles, "");
  }

  void describe_rest() {
    if (!behaviour_.rest) behaviour_.rest = trial_.context();
    behaviour_.seconds = 0;
    bool was_away = false;
    trajectory_.end_with(trial_.context());
    for (const Context& context : trajectory_.contexts()) {
      if (was_away) behaviour_.seconds = to_seconds(context.time - context.start);
      was_away = false;
      for (std::size_t i = 0; i < moved_.size(); ++i) {
        const double rest = behaviour_.rest->values[model_.first_state() + i];
        const double gap = std::abs(context.values[model_.first_state() + i] - rest);
        was_away = was_away || gap > 0.01 * moved_[i] + 1e-12 * std::abs(rest);
      }
    }
    if (behaviour_.seconds == 0) behaviour_.kind = LongRunBehaviour::Kind::still;
  }

  const Dynamics& dynamics_;
  const Model& model_;
  const Context& start_;
  TrialRun trial_;
  Linearisation linear_;
  Trajectory trajectory_;
  std::vector<double> moved_;  ///< The furthest that each state has been from its start.
  Window window_, before_;
  bool dying_ = false;
  LongRunBehaviour behaviour_;
};

/// The next of 1, 2, 5, 10, 20 and so on.
double rounded_up(double value) {
  const double decade = std::pow(10.0, std::floor(std::log10(value)));
  for (const double factor : {1.0, 2.0, 5.0}) {
    if (factor * decade >= 0.999 * value) return factor * decade;
  }
  return 10 * decade;
}

}  // namespace

Duration LongRunBehaviour::horizon() const {
  const double slowest = (rest ? rest_modes : start_modes).slowest();
  double length = slowest > 0 ? 5 / slowest : 10;
  if (kind == Kind::stops) return from_seconds(std::max(seconds, 1e-6));
  if (kind == Kind::fails) return from_seconds(std::max(std::min(length, 0.9 * seconds), 1e-6));
  if (kind == Kind::settles) length = std::clamp(length, seconds, 5 * seconds);
  if (kind == Kind::oscillates || kind == Kind::cycles) length = 10 * period;
  length = std::clamp(length, 1e-6, kLongestWait);
  const double unit = length > 86400 ? 86400 : length > 3600 ? 3600 : length > 60 ? 60 : 1;
  return from_seconds(unit * rounded_up(length / unit));
}

LongRunBehaviour find_long_run_behaviour(const Dynamics& dynamics, const Context& start) {
  return Search(dynamics, start).run();
}

}  // namespace twind::estimation
