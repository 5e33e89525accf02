#include "estimation/analysis/sensitivity.hpp"

#include <algorithm>
#include <cmath>

#include "estimation/analysis/trial_run.hpp"

namespace twind::estimation {
namespace {

constexpr double kNudge = 1e-4;             // of an unknown's size
constexpr double kReadingRounding = 1e-12;  // of a sensor's largest reading
constexpr double kTolerance = 1e-5;
constexpr std::int64_t kFewestSteps = 100;
constexpr std::size_t kMostReadings = 20'000;

// A sensor whose noise is left out is taken to have this share of its largest reading.
constexpr double kUsualNoise = 0.01;

/// The end of a step of the first run.
struct Stop {
  Time time;
  bool read = true;  ///< Not at an event, which other runs meet a little sooner or later.
  const Stir* stir = nullptr;
};

struct Record {
  std::vector<double> readings, last_states;
};

class Bench {
 public:
  Bench(const FilterDesign& design, const Exercise& exercise)
      : design_(design),
        model_(design.model()),
        exercise_(exercise),
        evaluator_(design.dynamics->make_evaluator()) {
    for (const std::size_t i : design.fused) sensors_.push_back(&design.settings.signals[i]);
    largest_readings_.resize(sensors_.size());
    for (const double value : exercise.start.values) sizes_.push_back(std::abs(value));
  }

  /// Lets the solver choose the steps, and finds how large each variable gets.
  bool plan(std::size_t runs, Coverage& coverage) {
    const auto share = std::max<std::size_t>(runs / 10, 1);
    const std::size_t most = static_cast<std::size_t>(most_steps(model_)) / share;
    TrialRun trial(*design_.dynamics, exercise_.start, {.tolerance = kTolerance});
    const Time start = exercise_.start.time, end = start + exercise_.length;
    const Duration longest = std::max(exercise_.length / kFewestSteps, Duration(1));
    stops_.push_back({start});
    for (auto stir = exercise_.stirs.begin(); trial.context().time < end && stops_.size() < most;) {
      const Time next = stir == exercise_.stirs.end() ? end : start + stir->after;
      if (!trial.step(std::min(next, trial.context().time + longest))) break;
      coverage.see(trial.context(), trial.fired());
      stops_.push_back({trial.context().time, trial.fired().empty()});
      if (trial.context().time == next && stir != exercise_.stirs.end()) {
        stops_.back().stir = &*stir++;
        trial.set(stops_.back().stir->values);
      }
      for (std::size_t i = 0; i < sizes_.size(); ++i) {
        sizes_[i] = std::max(sizes_[i], std::abs(trial.context().values[i]));
      }
      for (std::size_t s = 0; s < sensors_.size(); ++s) {
        const double reading = evaluator_->read(trial.context(), sensors_[s]->variable, {});
        largest_readings_[s] = std::fmax(largest_readings_[s], std::abs(reading));
      }
    }
    // A nudged run may meet the same end a little sooner.
    const Time last = trial.context().time;
    if (last < end) {
      std::erase_if(stops_,
                    [&](const Stop& stop) { return stop.time > last - (last - start) / 20; });
    }
    return stops_.size() > 1;
  }

  bool measure(const Unknown& unknown, Sensitivities& into) {
    double size = unknown.sd;
    for (std::size_t i = 0; i < unknown.shape.size() && unknown.first < sizes_.size(); ++i) {
      size = std::max(size, sizes_[unknown.first + i]);
    }
    if (unknown.of_signal && unknown.of_signal->of == Hypothesis::Of::gain) size = 1;
    const double nudge = kNudge * (size > 0 ? size : 1);
    auto up = run(unknown, nudge);
    const auto down = run(unknown, -nudge);
    if (!up || !down) return false;
    subtract_readings(up->readings, down->readings);
    for (std::size_t i = 0; i < model_.state_count(); ++i) {
      const std::size_t index = model_.first_state() + i;
      const double scale = std::max(sizes_[index], design_.augmented[i].sd);
      up->last_states[i] -= down->last_states[i];
      up->last_states[i] /= 2 * kNudge * (scale > 0 ? scale : 1);
    }
    into.readings.push_back(std::move(up->readings));
    into.last_states.push_back(std::move(up->last_states));
    return true;
  }

 private:
  double noise_of(std::size_t sensor) const {
    if (sensors_[sensor]->noise > 0) return sensors_[sensor]->noise;
    return kUsualNoise * (largest_readings_[sensor] > 0 ? largest_readings_[sensor] : 1);
  }

  std::optional<Record> run(const Unknown& unknown, double nudge) {
    Context start = exercise_.start;
    const SignalSettings* signal =
        unknown.of_signal ? &design_.settings.signals[unknown.of_signal->subject] : nullptr;
    const auto distorted = [&](double value) {
      return value +
             nudge * (unknown.of_signal->of == Hypothesis::Of::gain ? value - signal->zero : 1);
    };
    const bool of_input = signal && signal->kind == SampleKind::input;
    if (of_input) start.values[unknown.first] = distorted(start.values[unknown.first]);
    for (std::size_t i = 0; i < unknown.shape.size() && !signal; ++i) {
      const Variable& variable = model_.variable(unknown.first + i);
      double& value = start.values[unknown.first + i];
      value = std::clamp(value + nudge * unknown.shape[i], variable.min, variable.max);
    }
    TrialRun trial(*design_.dynamics, start, {.tolerance = kAnyError});
    Record record;
    const std::size_t stride = 1 + stops_.size() * sensors_.size() / kMostReadings;
    for (std::size_t i = 0; i < stops_.size(); ++i) {
      if (!trial.advance(stops_[i].time)) return std::nullopt;
      if (stops_[i].stir != nullptr) {
        auto values = stops_[i].stir->values;
        for (auto& [variable, value] : values) {
          if (of_input && variable == unknown.first) value = distorted(value);
        }
        trial.set(values);
      }
      if (!stops_[i].read || i % stride != 0) continue;
      for (std::size_t s = 0; s < sensors_.size(); ++s) {
        const double truth = evaluator_->read(trial.context(), sensors_[s]->variable, {});
        const double reading = (sensors_[s] == signal ? distorted(truth) : truth) / noise_of(s);
        record.readings.push_back(std::isfinite(reading) ? reading : 0);
      }
    }
    record.last_states.assign(trial.states().begin(), trial.states().end());
    return record;
  }

  void subtract_readings(std::vector<double>& up, const std::vector<double>& down) const {
    for (std::size_t sensor = 0; sensor < sensors_.size(); ++sensor) {
      double largest = 0, effect = 0;
      for (std::size_t i = sensor; i < up.size(); i += sensors_.size()) {
        largest = std::max(largest, std::abs(up[i]));
        effect = std::max(effect, std::abs(up[i] - down[i]));
      }
      for (std::size_t i = sensor; i < up.size(); i += sensors_.size()) {
        up[i] = effect > kReadingRounding * largest ? (up[i] - down[i]) / (2 * kNudge) : 0;
      }
    }
  }

  const FilterDesign& design_;
  const Model& model_;
  const Exercise& exercise_;
  std::unique_ptr<Evaluator> evaluator_;
  std::vector<const SignalSettings*> sensors_;
  std::vector<double> sizes_, largest_readings_;
  std::vector<Stop> stops_;
};

}  // namespace

std::optional<Sensitivities> find_sensitivities(const FilterDesign& design,
                                                const Exercise& exercise,
                                                std::span<const Unknown> unknowns,
                                                Coverage& coverage) {
  Bench bench(design, exercise);
  if (!bench.plan(2 * unknowns.size(), coverage)) return std::nullopt;
  Sensitivities found;
  for (const Unknown& unknown : unknowns) {
    if (!bench.measure(unknown, found)) return std::nullopt;
  }
  return found;
}

}  // namespace twind::estimation
