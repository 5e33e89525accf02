#include "estimation/diagnosis/fault_replay.hpp"

#include <algorithm>
#include <cmath>

#include "estimation/diagnosis/hypotheses.hpp"
#include "sim_core/base/time_slice.hpp"

namespace twind::estimation {
namespace {

constexpr std::size_t kMostCheckpoints = 128;
constexpr std::size_t kMostCheckpointEntries = 1 << 21;  // Of their covariances.
constexpr int kReadingsForetold = 32;

/// A refused reading may be wild whatever the fault, so it is weighed by Student's t.
double robust(double z) {
  constexpr double kDegrees = 4;
  return std::copysign(std::sqrt(2 * (kDegrees + 1) * std::log(std::hypot(1, z / 2))), z);
}

}  // namespace

FaultReplay::FaultReplay(Kalman& kalman, const Anchor& anchor, std::span<const LoggedSample> logged,
                         std::vector<Fault> standing, double& work)
    : kalman_(kalman),
      anchor_(anchor),
      exhibits_(logged),
      faults_(std::move(standing)),
      work_(work),
      stamps_{anchor.belief.context.time} {
  for (const LoggedSample& entry : logged) {
    if (entry.is_reading() && entry.time > stamps_.back()) stamps_.push_back(entry.time);
  }
  readings_until_.resize(stamps_.size());
  const std::size_t entries = 1 + anchor.belief.size() * anchor.belief.size();
  const std::size_t room =
      std::clamp<std::size_t>(kMostCheckpointEntries / entries, 1, kMostCheckpoints);
  const std::size_t stride = 1 + logged.size() / room;
  Point at{anchor.belief, anchor.inputs, 0, 0, std::vector<double>(faults_.size() + 1)};
  for (std::size_t stamp = 0; at.entry < logged.size(); ++at.entry) {
    if (at.entry % stride == 0) checkpoints_.push_back(at);
    if (!take(at, logged[at.entry], baseline_)) {
      baseline_.clear();
      return;
    }
    if (stamp + 1 < stamps_.size() && at.belief.context.time >= stamps_[stamp + 1]) ++stamp;
    readings_until_[stamp] = at.reading;
  }
  faults_.emplace_back();
}

double FaultReplay::position_of(Time time) const {
  return std::max(static_cast<double>(std::ranges::upper_bound(stamps_, time) - stamps_.begin()),
                  1.0) -
         1;
}

Time FaultReplay::time_at(double position) const {
  const auto stamp = static_cast<std::size_t>(position);
  if (stamp + 1 >= stamps_.size()) return stamps_.back();
  const double gap = to_seconds(stamps_[stamp + 1] - stamps_[stamp]);
  return stamps_[stamp] + from_seconds(gap * (position - std::floor(position)));
}

std::size_t FaultReplay::reading_at(double position) const {
  return readings_until_[std::min(static_cast<std::size_t>(position), stamps_.size() - 1)];
}

const FaultReplay::Point& FaultReplay::checkpoint_before(double position) const {
  const auto time = [](const Point& point) { return point.belief.context.time; };
  return *std::prev(std::ranges::upper_bound(checkpoints_, time_at(position), {}, time));
}

std::optional<FaultReplay::Point> FaultReplay::run(const Fault& fault,
                                                   std::vector<double>& residuals) {
  faults_.back() = fault;
  Point at = checkpoint_before(fault.onset);
  residuals.assign(baseline_.data(), baseline_.data() + at.reading);
  for (; at.entry < exhibits_.size(); ++at.entry) {
    if (!take(at, exhibits_[at.entry], residuals)) return std::nullopt;
  }
  return at;
}

std::vector<double> FaultReplay::foretell(const Fault& fault, Point from, std::size_t input,
                                          double step) {
  faults_.back() = fault;
  Belief& belief = from.belief;
  const double now = belief.context.values[design().settings.signals[input].variable];
  design().take_input(belief, input, now + step / distortion(from, input).gain);
  const Time start = belief.context.time;
  const Duration gap = (stamps_.back() - stamps_.front()) / kReadingsForetold;
  std::vector<double> readings;
  // The first come close together, for what shows only in a transient.
  for (int i = 1; i <= kReadingsForetold; ++i) {
    if (!reach(from, start + gap / kReadingsForetold * i * i)) return {};
    for (const std::size_t signal : design().fused) {
      const auto [gain, offset] = distortion(from, signal);
      const double truth = kalman_.value_of(belief, design().settings.signals[signal].variable);
      readings.push_back((gain * truth + offset) / design().noise_of(anchor_.belief, signal));
    }
  }
  return readings;
}

bool FaultReplay::take(Point& at, const LoggedSample& entry, std::vector<double>& residuals) {
  const bool ahead = entry.kind == LoggedSample::Kind::foreseen;
  if (!ahead && entry.time > at.belief.context.time && !move(at, entry.time)) return false;
  if (entry.is_reading()) return take_reading(at, entry, residuals);
  const Sample sample{entry.time, SampleKind::input, entry.signal,
                      distortion(at, entry.signal).truth(entry.value)};
  if (ahead) {
    design().foresee_input(at.belief, sample);
    at.inputs.foresee(design(), sample.signal);
  } else {
    design().take_input(at.belief, sample.signal, sample.value);
    at.inputs.hear(design(), at.belief, sample);
  }
  return true;
}

bool FaultReplay::take_reading(Point& at, const LoggedSample& entry,
                               std::vector<double>& residuals) {
  const Anchor::Sensor& sensor = anchor_.sensors[design().place_of(entry.signal)];
  if (sensor.excess == 0) return true;
  const Distortion own = distortion(at, entry.signal);
  const double reading = own.truth(entry.value);
  kalman_.innovation(at.belief, entry.signal, reading, innovation_);
  innovation_.noise_variance =
      std::max(innovation_.noise_variance, sensor.rounding * sensor.rounding);
  const bool refused = entry.kind == LoggedSample::Kind::unfused;
  if (at.reading == readings_.size()) {
    readings_.push_back({entry.signal, refused, std::sqrt(innovation_.variance() * sensor.excess)});
  }
  double z = own.gain * innovation_.value / readings_[at.reading++].sd;
  // A saturated reading says only "at least" or "at most".
  if (z * design().settings.signals[entry.signal].saturation(entry.value) < 0) z = 0;
  residuals.push_back(refused ? robust(z) : z);
  if (!std::isfinite(z * z)) return refused && std::isfinite(residuals.back());
  work_ -= static_cast<double>(at.belief.size() * at.belief.size());
  return refused || kalman_.update(at.belief, innovation_);
}

// Within a gap, a ramp of the asset is held at its middle.
bool FaultReplay::move(Point& at, Time until) {
  for (std::size_t i = 0; i < faults_.size(); ++i) {
    const Fault& fault = faults_[i];
    if (at.applied[i] == fault.size || time_at(fault.onset) >= until) continue;
    if (!reach(at, std::max(time_at(fault.onset), at.belief.context.time))) return false;
    const SignalSettings* signal = signal_of(design(), fault.hypothesis);
    const bool of_sensor = signal != nullptr && signal->kind == SampleKind::sensor;
    const Time time = of_sensor ? until : until - (until - at.belief.context.time) / 2;
    if (!apply(at, i, amount_at(fault, time))) return false;
  }
  return reach(at, until);
}

bool FaultReplay::reach(Point& at, Time until) {
  Belief& belief = at.belief;
  if (until == belief.context.time) return true;
  unheard_.clear();
  belief.context.steps = 0;
  bool failed = false;
  while (const auto due = at.inputs.next_due(design(), until - Duration(1))) {
    failed = failed || kalman_.predict(belief, std::max(*due, belief.context.time), unheard_);
    if (failed) break;
    at.inputs.doubt_overdue(design(), belief);
  }
  failed = failed || kalman_.predict(belief, until, unheard_);
  const auto size = static_cast<double>(belief.size());
  work_ -= static_cast<double>(belief.context.steps) * kOperationsOfASmallStep *
               std::max(1.0, size / 4) +
           size * size * size;
  if (work_ < 0) throw OutOfWork();
  return !failed;
}

double FaultReplay::amount_at(const Fault& fault, Time time) const {
  const Time onset = time_at(fault.onset), full = time_at(fault.full);
  return time >= full ? fault.size
                      : fault.size * to_seconds(time - onset) / to_seconds(full - onset);
}

/// False if it takes a parameter past a bound.
bool FaultReplay::apply(Point& at, std::size_t fault, double amount) const {
  const Hypothesis& hypothesis = faults_[fault].hypothesis;
  const std::size_t index = variable_of(design(), hypothesis);
  const Variable& variable = design().model().variable(index);
  Context& context = at.belief.context;
  if (hypothesis.of == Hypothesis::Of::parameter) {
    const double value = context.values[index] += amount - std::exchange(at.applied[fault], amount);
    return value >= variable.min && value <= variable.max;
  }
  const Distortion before = distortion(at, hypothesis.subject);
  at.applied[fault] = amount;
  if (signal_of(design(), hypothesis)->kind == SampleKind::sensor) return true;
  const Distortion after = distortion(at, hypothesis.subject);
  const double truth = after.truth(before.gain * context.values[index] + before.offset);
  context.values[index] = std::clamp(truth, variable.min, variable.max);
  for (Ramp& ramp : context.ramps) {
    if (ramp.variable == index) ramp.slope *= before.gain / after.gain;
  }
  return true;
}

FaultReplay::Distortion FaultReplay::distortion(const Point& at, std::size_t signal) const {
  double share = 1, offset = 0;
  for (std::size_t i = 0; i < faults_.size(); ++i) {
    const Hypothesis& hypothesis = faults_[i].hypothesis;
    if (hypothesis.of == Hypothesis::Of::parameter || hypothesis.subject != signal) continue;
    (hypothesis.of == Hypothesis::Of::gain ? share : offset) += at.applied[i];
  }
  const SignalSettings& own = design().settings.signals[signal];
  const double gain = own.kind == SampleKind::input ? 1 / share : share;
  return {gain, offset + (1 - gain) * own.zero};
}

}  // namespace twind::estimation
