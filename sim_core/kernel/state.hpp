#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "sim_core/kernel/notice.hpp"
#include "sim_core/kernel/sample.hpp"
#include "sim_core/kernel/series.hpp"

namespace twind {

class Archive;
class Branch;
struct Evidence;
struct ForecastSpec;

inline constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();

/// What a state knows of one of its signals.
struct SignalReport {
  Time last = kDawn;          ///< Stamp of the newest sample; kDawn before the first.
  bool silent = false;        ///< In a dropout.
  bool faulty = false;        ///< Its readings are not believed.
  bool wanders = false;       ///< An input so overdue that a forecast does not hold it.
  double held = kNoValue;     ///< A sensor's variable at its newest reading, if that is held.
  std::uint64_t refused = 0;  ///< Readings turned away by the gate so far.

  /// Of a fused sensor: the sd of a reading in the signal's own unit, and the mean square of its
  /// latest normalised innovations.
  double noise = kNoValue, nis = kNoValue;

  bool operator==(const SignalReport&) const = default;
};

/// Where one of a twin's alarms stands.
struct AlarmReport {
  bool active = false;
  bool judged = true;             ///< False if nothing up to date says whether it should be active.
  double probability = kNoValue;  ///< Of an alarm by forecast, as is the next.
  double in = kNoValue;           ///< Seconds until its condition is expected.
  double age = kNoValue;          ///< Seconds since a forecast judged it.
};

/// A state at one instant. Its Blueprint names the entries.
struct Report {
  bool started = false;
  std::vector<double> values;  ///< kNoValue where nothing is known yet.
  std::vector<double> sd;
  std::vector<SignalReport> signals;
  std::vector<AlarmReport> alarms{};

  /// For each quantity that is a state, in order: how far it strays from its equations, as an sd
  /// per sqrt(second). Only State::report fills it, and only for a kind that has equations.
  std::vector<double> drift{};

  /// The values that are still those of the start, for want of a reading. No alarm rests on them.
  std::vector<std::size_t> assumed{};

  /// Above 0 for a twin that cannot keep up: the seconds by which this is out of date.
  double behind = 0;

  /// Readings turned away by all the gates so far.
  std::int64_t refused() const {
    std::uint64_t sum = 0;
    for (const SignalReport& signal : signals) sum += signal.refused;
    return static_cast<std::int64_t>(sum);
  }
};

/// How a sample compared with what the state expected.
struct Verdict {
  bool refused = false;

  /// The reading less what was expected, the sd that the state gave that, and the one over the
  /// other as the update saw it. kNoValue where nothing was expected, or no noise is known.
  double residual = kNoValue, sd = kNoValue, normalised_innovation = kNoValue;
};

/// Where a state's `t` is 0, if it has one, and how far it has got. kDawn before its first sample.
struct Lifetime {
  Time start = kDawn, now = kDawn;
};

/// All that timeline and service know of a model. Everything that shapes the future is inside,
/// so a snapshot, a restore and a clone are each one assignment.
///
/// A state starts at its first sample; until then time passes it by. Copies may be moved on
/// different threads at once. Every long loop has a TimeSlice::interruption_point().
class State {
 public:
  virtual ~State() = default;

  virtual std::unique_ptr<State> clone() const = 0;

  /// `other` must come from the same Blueprint. Reuses this state's memory.
  virtual void assign(const State& other) = 0;

  /// Runs the state's own events up to and including `until`, and whole solver steps. Stopping
  /// on the way, anywhere and however often, changes no bit of any later result.
  virtual void advance(Time until, Notices& notices) = 0;

  /// After advance(time), takes the part-step that is left. That does change later bits, so do
  /// it on a copy unless `time` is the stamp of a sample or of an event.
  virtual void land(Time time, Notices& notices) = 0;

  /// Lands on the sample's stamp and applies it. Call it through feed().
  virtual Verdict take(const Sample& sample, Notices& notices) = 0;

  /// Just after a sample of an interpolated input: it moves in a straight line to `next`, which
  /// must be taken in its turn.
  virtual void foresee(const Sample& /*next*/) {}

  /// The state where it last landed. Reuses the report's memory.
  virtual void report(Report& report) const = 0;

  /// As report(), for a caller that looks at no signal: `signals` may be left empty, unless a
  /// dropout changes what is shown.
  virtual void report_values(Report& into) const { report(into); }

  /// One of report()'s values.
  virtual double value_of(std::size_t quantity) const {
    Report all;
    report(all);
    return all.values[quantity];
  }

  /// The present value of a Settable that is not published, by its `signal`.
  virtual double setting(std::uint32_t /*signal*/) const { return kNoValue; }

  virtual Lifetime lifetime() const { return {}; }

  /// What has been kept of an input channel's samples, up to the newest. Of most, nothing is.
  virtual Series past_of(std::uint32_t /*signal*/) const { return {}; }

  /// What has been kept round the latest mismatch, as of the last time that it was worth a look, or
  /// `up_to_now`. Null if there has been none, or if this kind cannot diagnose.
  virtual std::shared_ptr<const Evidence> evidence(bool /*up_to_now*/) const { return nullptr; }

  /// The future of a state that has started, from where it last landed. Throws InputError at once
  /// for a bad watch or too much work.
  virtual std::unique_ptr<Branch> branch(const ForecastSpec& spec) const = 0;

  /// Saves the state by name, or has a fresh one take over what still applies of a saved one. With
  /// the same files, that is all of it. Throws InputError for a record that makes no sense, and
  /// is then of no further use. A kind that does not override this starts afresh.
  virtual void serialise(Archive& /*archive*/) {}
};

/// Gives a state that is copyable its clone() and assign().
template <class Derived>
class CopyableState : public State {
 public:
  std::unique_ptr<State> clone() const final {
    return std::make_unique<Derived>(static_cast<const Derived&>(*this));
  }
  void assign(const State& other) final {
    static_cast<Derived&>(*this) = static_cast<const Derived&>(other);
  }

 protected:
  // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): a decorator may stand between.
  CopyableState() = default;
};

/// The engine: a sample is an external event, ahead of the state's own events of that instant.
/// Samples must come in the order of comes_before().
inline Verdict feed(State& state, const Sample& sample, Notices& notices) {
  state.advance(sample.time - Duration(1), notices);
  return state.take(sample, notices);
}

/// Brings a state to exactly `time`, with all its events up to then.
inline void settle(State& state, Time time, Notices& notices) {
  state.advance(time, notices);
  state.land(time, notices);
}

}  // namespace twind
