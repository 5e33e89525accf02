#include "estimation/health/leap_trial.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "estimation/filter/filter_state.hpp"
#include "sim_core/base/archive.hpp"

namespace twind::estimation {
namespace {

// A sample leaps if it is this many times the largest so far, and the signal is back once it has
// fallen by as much.
constexpr double kLeap = 3;

// A signal that comes back by steps of less than this share of its peak was no glitch.
constexpr double kShareOfAGlide = 0.1;

// A leap of this many times is refused on the sensors' word alone, before the signal is back.
constexpr double kOutOfProportion = 100;

// So is any leap that puts the prediction off by this many sd: no sensor has such a range.
constexpr double kBeyondAnySensor = 1e9;

// The log of the odds that decide: those against a reading at 5 sd, where a gate refuses it.
constexpr double kDecisive = 12.5;

// Readings are weighed by Student's t, so that one that fits neither side says next to nothing.
constexpr double kDegreesOfFreedom = 4;

// A trial ends after this many stamps at which the readings leave it open, or this many samples of
// a signal that stays where it leapt.
constexpr int kLongestTrial = 200;

/// How a reading lies to what one side expects.
struct Misfit {
  double distance = 0;
  double sd = 0;

  /// Minus the log of its likelihood. Far out, the root keeps the square from overflowing.
  double cost() const {
    const double spread = std::hypot(1.0, distance / sd / std::sqrt(kDegreesOfFreedom));
    return std::log(sd) + (kDegreesOfFreedom + 1) * std::log(spread);
  }
};

bool can_judge(const FilterDesign& design) {
  return std::ranges::any_of(design.fused, [&](std::size_t signal) {
    return design.settings.signals[signal].gate.has_value();
  });
}

}  // namespace

/// A signal that has leapt.
struct LeapTrial::Suspect {
  double peak = 0;    ///< The sample that went furthest.
  double latest = 0;  ///< Of its samples.
  int samples = 0;    ///< That the other side has gone without.
  bool out_of_proportion = false;

  bool is_back() const { return kLeap * std::abs(latest) < std::abs(peak); }
};

struct LeapTrial::Case {
  FilterState without;  ///< The filter that has not had the suspects' leaps.
  std::map<std::uint32_t, Suspect> suspects{};  ///< By signal.
  double evidence = 0;                          ///< The log of the odds in favour of `without`.
  Time weighed = kDawn;                         ///< The stamp of the latest reading.
  int open_stamps = 0;
};

LeapTrial::LeapTrial() = default;
LeapTrial::LeapTrial(LeapTrial&&) noexcept = default;
LeapTrial& LeapTrial::operator=(LeapTrial&&) noexcept = default;
LeapTrial::~LeapTrial() = default;

LeapTrial::LeapTrial(const LeapTrial& other) { *this = other; }

LeapTrial& LeapTrial::operator=(const LeapTrial& other) {
  if (this == &other) return *this;
  inputs_ = other.inputs_;
  reconsiders_ = other.reconsiders_;
  case_ = other.case_ ? std::make_unique<Case>(*other.case_) : nullptr;
  return *this;
}

void LeapTrial::hear(FilterState& state, const Sample& sample, Notices& notices) {
  const auto is_plain = [&] {
    if (sample.kind == SampleKind::sensor) return state.awaited_.empty();  // It starts no state.
    if (sample.kind == SampleKind::setting || sample.signal >= inputs_.size()) return false;
    const InputRange& range = inputs_[sample.signal];
    return std::abs(sample.value) <= range.largest && std::isnan(range.refused);
  };
  if (state.is_alternative_ || (!case_ && !reconsiders_ && is_plain())) return;
  // All the readings of a stamp are heard first, since each may speak of another suspect.
  if (case_ && sample.time > case_->weighed &&
      (case_->evidence <= -kDecisive || case_->open_stamps >= kLongestTrial)) {
    acquit();
  }
  if (std::exchange(reconsiders_, false)) retry_refused(state, sample.time, notices);
  bool withheld = false;
  if (sample.kind == SampleKind::setting && sample.signal != FilterState::kEverything) {
    overrule(state, sample.signal);
  }
  if (sample.kind == SampleKind::input) withheld = hear_input(state, sample);
  if (sample.kind == SampleKind::sensor) withheld = hear_reading(state, sample, notices);
  if (!case_ || withheld) return;
  Notices unheard;
  feed(case_->without, sample, unheard);
}

// A value that is set takes the place of its signal's latest sample, on both sides.
void LeapTrial::overrule(const FilterState& state, std::size_t variable) {
  for (std::uint32_t signal = 0; signal < inputs_.size(); ++signal) {
    const SignalSettings& input = state.design().settings.signals[signal];
    if (input.kind != SampleKind::input || input.variable != variable) continue;
    inputs_[signal].refused = kNoValue;
    if (case_ && case_->suspects.contains(signal)) case_->suspects[signal].latest = 0;
  }
}

void LeapTrial::retry_refused(FilterState& state, Time time, Notices& notices) {
  for (std::uint32_t signal = 0; signal < inputs_.size(); ++signal) {
    const double value = std::exchange(inputs_[signal].refused, kNoValue);
    if (!std::isnan(value)) state.take({time, SampleKind::input, signal, value}, notices);
  }
}

void LeapTrial::foresee(const FilterState& state, const Sample& next) {
  Sample bounded = next;
  if (state.is_alternative_ || suspect_input(state, bounded, false)) return;
  if (case_) case_->without.foresee(next);
}

/// True, as for the next three, if the other side is to go without the sample.
bool LeapTrial::hear_input(const FilterState& state, const Sample& sample) {
  if (inputs_.size() <= sample.signal) inputs_.resize(sample.signal + 1);
  InputRange& range = inputs_[sample.signal];
  Sample bounded = sample;
  if (suspect_input(state, bounded, !std::isnan(std::exchange(range.refused, kNoValue))))
    return true;
  range.largest = std::max(range.largest, std::abs(bounded.value));
  return false;
}

/// Puts the sample within its variable's bounds.
bool LeapTrial::suspect_input(const FilterState& state, Sample& sample, bool again) {
  const std::size_t index = state.design().settings.signals[sample.signal].variable;
  const Variable& variable = state.design().model().variable(index);
  sample.value = std::clamp(sample.value, variable.min, variable.max);
  const double held = (case_ ? case_->without : state).belief_.context.values[index];
  const double largest = sample.signal < inputs_.size() ? inputs_[sample.signal].largest : 0;
  return suspect(state, sample, std::max(largest, std::abs(held)), again);
}

bool LeapTrial::hear_reading(FilterState& state, const Sample& sample, Notices& notices) {
  const SignalSettings& sensor = state.design().settings.signals[sample.signal];
  if (!sensor.fuse || !sensor.gate) return false;
  const auto column = state.design().column_of(sensor.variable);
  if (column && state.unread_[*column]) {
    const double start = std::abs(state.belief_.context.values[sensor.variable]);
    return !sensor.wrap && suspect(state, sample, start, false);
  }
  if (!case_) return false;
  if (!column || !case_->without.unread_[*column]) {
    weigh(state, sample, notices);
    return false;
  }
  // The other side starts from the first reading that differs. One of the same size bears it out.
  const auto first = case_->suspects.find(sample.signal);
  if (first == case_->suspects.end()) return false;
  Suspect& one = first->second;
  if (sample.value == one.peak && ++one.samples < kLongestTrial) return true;
  one.latest = sample.value;
  const bool within_noise = std::abs(one.peak - one.latest) <= 2 * *sensor.gate * sensor.noise;
  if (within_noise || !one.is_back()) case_->suspects.erase(first);
  if (case_->suspects.empty()) acquit();
  return false;
}

/// `usual` is the largest that the signal has been, and `again` says that its last was refused.
bool LeapTrial::suspect(const FilterState& state, const Sample& sample, double usual, bool again) {
  const double size = std::abs(sample.value);
  const bool leaps = size > kLeap * usual;
  if (!case_) {
    if (!leaps || !can_judge(state.design())) return false;
    open(state);
  }
  if (!leaps && !case_->suspects.contains(sample.signal)) return false;
  Suspect& one = case_->suspects[sample.signal];
  const double before = std::exchange(one.latest, sample.value);
  if (size > kLeap * std::abs(one.peak)) {
    // A lesser leap that nothing has spoken against is what this one is judged by.
    if (one.samples > 0 && !one.out_of_proportion && case_->evidence < kDecisive) {
      Notices unheard;
      feed(case_->without, {sample.time, sample.kind, sample.signal, before}, unheard);
      usual = std::max(usual, std::abs(before));
    }
    case_->evidence = std::max(case_->evidence, 0.0);
    case_->open_stamps = one.samples = 0;
    one.out_of_proportion = usual > 0 && size > kOutOfProportion * usual && !again;
  }
  if (size > std::abs(one.peak)) one.peak = sample.value;
  const bool was_out = kLeap * std::abs(before) >= std::abs(one.peak);
  if (was_out && one.is_back() && !one.out_of_proportion &&
      std::abs(before - sample.value) < kShareOfAGlide * std::abs(one.peak)) {
    case_->evidence = -kDecisive;
    acquit();
    return false;
  }
  if (!leaps || one.is_back()) return false;
  if (++one.samples < kLongestTrial) return true;
  acquit();
  return false;
}

void LeapTrial::open(const FilterState& state) {
  auto fresh = std::make_unique<Case>(Case{state});
  fresh->without.trial_ = {};
  fresh->without.is_alternative_ = true;
  fresh->without.belief_.hindsight = {};
  case_ = std::move(fresh);
}

void LeapTrial::weigh(FilterState& state, const Sample& sample, Notices& notices) {
  const SignalSettings& sensor = state.design().settings.signals[sample.signal];
  const auto misfit = [&](const FilterState& side) {
    Innovation innovation;
    side.kalman()->innovation(side.belief_, sample.signal, sample.value, innovation);
    return Misfit{std::abs(innovation.value), innovation.sd()};
  };
  Notices unheard;
  case_->without.advance(sample.time - Duration(1), unheard);
  case_->without.reach(sample.time, unheard);
  const Misfit with = misfit(state), without = misfit(case_->without);
  if (std::exchange(case_->weighed, sample.time) != sample.time && case_->evidence < kDecisive) {
    ++case_->open_stamps;
  }
  if (!std::isfinite(without.cost())) return;
  const bool absurd = !std::isfinite(with.cost()) ||
                      with.distance / kBeyondAnySensor > std::max(without.distance, without.sd);
  // The other side gains nothing by being surer of a reading that the twin has foreseen as well.
  const bool foreseen = with.distance <= std::max(without.distance, without.sd);
  if (!absurd) case_->evidence += std::min(with.cost() - without.cost(), foreseen ? 0 : HUGE_VAL);
  if (!absurd && case_->evidence < kDecisive) return;

  const bool fits = without.distance <= *sensor.gate * without.sd;
  const auto is_wild = [&](const auto& entry) {
    return entry.second.out_of_proportion || (entry.second.is_back() && fits);
  };
  if (absurd) {
    const auto size = [](const auto& entry) { return std::abs(entry.second.peak); };
    std::ranges::max_element(case_->suspects, {}, size)->second.out_of_proportion = true;
  }
  if (std::ranges::any_of(case_->suspects, is_wild)) convict(state, sample, notices);
}

// A leap that is over, and that no reading bore out, does not become the measure of the next.
void LeapTrial::acquit() {
  for (const auto& [signal, one] : case_->suspects) {
    if (signal >= inputs_.size()) continue;
    const bool borne_out = case_->evidence <= -kDecisive && !one.is_back();
    double& largest = inputs_[signal].largest;
    largest = std::max(largest, std::abs(borne_out ? one.peak : one.latest));
  }
  case_.reset();
}

void LeapTrial::convict(FilterState& state, const Sample& witness, Notices& notices) {
  const std::unique_ptr<Case> closed = std::move(case_);
  const std::vector<SignalSettings>& signals = state.design().settings.signals;
  for (const auto& [index, one] : closed->suspects) {
    const SignalSettings& signal = signals[index];
    if (!one.out_of_proportion && !one.is_back()) {  // It only leapt in bad company.
      Notices unheard;
      closed->without.take({witness.time, signal.kind, index, one.latest}, unheard);
      continue;
    }
    if (signal.kind == SampleKind::input && !one.is_back()) inputs_[index].refused = one.latest;
    notices.push_back(
        {witness.time, NoticeKind::sensor_fault, signal.name,
         fmt::format("{} read {:g}, which {} does not bear out; the twin goes on as if it had not",
                     signal.name, one.peak, signals[witness.signal].name)});
  }
  closed->without.is_alternative_ = false;
  closed->without.trial_ = {};
  closed->without.trial_.inputs_ = std::move(inputs_);
  state = std::move(closed->without);
}

void LeapTrial::serialise(Archive& archive, const FilterState& state) {
  const std::vector<SignalSettings>& signals = state.design().settings.signals;
  if (state.is_alternative_) return;
  archive.group("inputs", [&](Archive& all) {
    for (std::size_t i = 0; i < signals.size(); ++i) {
      if (signals[i].kind != SampleKind::input) continue;
      inputs_.resize(std::max(inputs_.size(), i + 1));
      all.group(state.design().stored_name_of(i), [&](Archive& one) {
        one.serialise("largest", inputs_[i].largest);
        one.serialise("refused", inputs_[i].refused);
        one.require(inputs_[i].largest >= 0 && !std::isinf(inputs_[i].refused), "largest");
      });
    }
  });
  archive.serialise("reconsiders", reconsiders_);
  if (!case_ && !archive.reading()) return;
  archive.group("trial", [&](Archive& own) { serialise_case(own, state); });
}

void LeapTrial::serialise_case(Archive& archive, const FilterState& state) {
  std::optional<Losses> told;  // The other side loses the same, and need not say so again.
  if (archive.reading()) {
    told = archive.losses();
    open(FilterState(*state.kalman_, *state.asset_));
  }
  archive.serialise("without", case_->without);
  archive.serialise("evidence", case_->evidence);
  archive.serialise("weighed", case_->weighed);
  archive.serialise("open_stamps", case_->open_stamps);
  const Time time = case_->without.belief_.context.time;
  archive.require(case_->without.started_ && time <= state.belief_.context.time, "without");
  archive.require(std::isfinite(case_->evidence), "evidence");
  archive.group("suspects", [&](Archive& all) {
    for (std::uint32_t i = 0; i < state.design().settings.signals.size(); ++i) {
      if (!all.reading() && !case_->suspects.contains(i)) continue;
      all.group(state.design().stored_name_of(i), [&](Archive& one) {
        Suspect& kept = case_->suspects[i];
        one.serialise("peak", kept.peak);
        one.serialise("latest", kept.latest);
        one.serialise("samples", kept.samples);
        one.serialise("out_of_proportion", kept.out_of_proportion);
        one.require(std::isfinite(kept.peak) && std::isfinite(kept.latest), "peak");
      });
    }
  });
  if (told) archive.losses() = std::move(*told);
  if (case_->suspects.empty()) case_.reset();
}

}  // namespace twind::estimation
