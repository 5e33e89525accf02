#include "estimation/diagnosis/finding.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "estimation/diagnosis/hypotheses.hpp"
#include "estimation/diagnosis/tie_break.hpp"

namespace twind::estimation {
namespace {

// Causes beyond these count as unknown.
constexpr double kLeastProbability = 0.001;
constexpr std::size_t kMostCauses = 12;

// A cause is clear at this probability, once the sd of its size is under this share of it.
constexpr double kClear = 0.9;
constexpr double kSharpSize = 0.05;

// The message names the causes that have this share of the first's probability, and sizes a few.
constexpr std::size_t kMostSized = 3;
constexpr double kShareOfARival = 0.1;

struct Suspect {
  const FaultFit* fit;
  Cause cause;
};

Cause::Change change_of(FaultReplay& replay, const FaultFit& fit, std::span<const Fault> standing) {
  const FilterDesign& design = replay.design();
  const Fault& fault = fit.fault;
  const Hypothesis& hypothesis = fault.hypothesis;
  const Time since = replay.time_at(fault.onset);
  Cause::Change change{0, 0, fit.sd, since, replay.time_at(fault.full) - since};
  const SignalSettings* signal = signal_of(design, hypothesis);
  if (signal == nullptr) {
    change.from = replay.value_at(hypothesis.subject, fault.onset);
    change.to = change.from + fault.size;
    // A parameter that the twin learns goes on being learned in the replay.
    std::vector<double> residuals;
    const auto column = design.column_of(hypothesis.subject);
    if (const auto end = column ? replay.run(fault, residuals) : std::nullopt) {
      change.to = end->belief.context.values[hypothesis.subject];
      change.sd = std::hypot(fit.sd, end->belief.covariance.sd(*column));
    }
    return change;
  }
  change.from = hypothesis.of == Hypothesis::Of::gain ? 1 : 0;
  for (const Fault& earlier : standing) {
    const Hypothesis& own = earlier.hypothesis;
    if (own.of == hypothesis.of && own.subject == hypothesis.subject) change.from += earlier.size;
  }
  change.to = change.from + fault.size;
  if (hypothesis.of == Hypothesis::Of::offset) {
    for (double* one : {&change.from, &change.to, &change.sd}) *one /= signal->unit;
  } else if (signal->kind == SampleKind::input) {
    change = {1 / change.from, 1 / change.to, fit.sd / (change.to * change.to), since, change.over};
  }
  return change;
}

std::string what_changed(const FilterDesign& design, const Suspect& suspect) {
  const Hypothesis& hypothesis = suspect.fit->fault.hypothesis;
  const Variable& variable = design.model().variable(variable_of(design, hypothesis));
  const SignalSettings* signal = signal_of(design, hypothesis);
  const Cause::Change change = suspect.cause.change.value_or(Cause::Change{});
  std::string unit =
      signal == nullptr || signal->unit_name.empty() ? variable.unit : signal->unit_name;
  if (!unit.empty()) unit.insert(0, " ");
  const bool up = change.to > change.from;
  const double percent = 100 * std::abs(change.to / change.from - 1);
  std::string text, own_name = variable.name;
  if (signal == nullptr) {
    text = fmt::format("{} {} ", variable.name, up ? "rose" : "fell");
    text += change.from > 0 && change.to > 0 && percent < 99
                ? fmt::format("by {:.2g}%", percent)
                : fmt::format("from {:.3g} to {:.3g}{}", change.from, change.to, unit);
  } else {
    const bool is_gain = hypothesis.of == Hypothesis::Of::gain;
    own_name = signal->name + (is_gain ? ".gain" : ".offset");
    const std::string amount =
        !is_gain ? fmt::format("{:.3g}{}", std::abs(change.to - change.from), unit)
                 : fmt::format("{:.{}f}%", percent, percent < 10 ? 1 : 0);
    const bool was_right = change.from == (is_gain ? 1 : 0);
    text = fmt::format("{} began to read {} {}", signal->name, amount,
                       was_right ? (up ? "too high" : "too low") : (up ? "higher" : "lower"));
  }
  if (change.over > Duration()) text += " over " + describe(change.over);
  return own_name == hypothesis.name ? text : fmt::format("{} ({})", hypothesis.name, text);
}

std::string message_of(FaultReplay& replay, std::span<const Suspect> suspects, Time now) {
  const Suspect& first = suspects.front();
  std::vector<std::string> texts, others;
  std::vector<Fault> rivals;
  for (const Suspect& one : suspects) {
    if (one.cause.probability < kShareOfARival * first.cause.probability) break;
    if (texts.size() < kMostSized) {
      texts.push_back(what_changed(replay.design(), one));
    } else {
      others.push_back(one.cause.name);
    }
    rivals.push_back(one.fit->fault);
  }
  const Fault& fault = first.fit->fault;
  const std::string when = fmt::format("{}{} {} ago", fault.is_ramp() ? "starting " : "",
                                       fault.onset > 0 ? "about" : "at least",
                                       describe(now - replay.time_at(fault.onset)));
  if (rivals.size() == 1) {
    return fmt::format("{}{}{} {}", first.cause.probability < kClear ? "perhaps " : "", texts[0],
                       fault.is_ramp() ? "," : "", when);
  }
  if (!others.empty()) texts.push_back(fmt::format("{} changed", fmt::join(others, " or ")));
  return fmt::format("either {}, {}; the sensors cannot tell these apart, but {} would settle it",
                     fmt::join(texts, ", or "), when,
                     fmt::join(tie_breaks(replay, rivals), " or "));
}

}  // namespace

Finding unknown_finding(Time now, std::string message) {
  const std::string name(kUnknownCause);
  return {{now, NoticeKind::diagnosis, name, std::move(message), {}, {{name, 1}}}};
}

Finding make_finding(FaultReplay& replay, std::span<const FaultFit> fits, const Odds& odds,
                     std::span<const Fault> standing, Time now) {
  std::vector<Suspect> suspects;
  for (std::size_t i = 0; i < fits.size(); ++i) {
    const Hypothesis& hypothesis = fits[i].fault.hypothesis;
    if (!hypothesis.listed || odds.fits[i] < kLeastProbability) continue;
    suspects.push_back({&fits[i], {hypothesis.name, odds.fits[i]}});
  }
  std::ranges::stable_sort(suspects, std::greater(),
                           [](const Suspect& one) { return one.cause.probability; });
  if (suspects.size() > kMostCauses) suspects.resize(kMostCauses);

  Finding finding = unknown_finding(now, {});
  std::vector<Cause>& causes = finding.notice.causes;
  for (Suspect& one : suspects) {
    one.cause.change.emplace(change_of(replay, *one.fit, standing)).sd *= std::sqrt(odds.temper);
    causes.back().probability -= one.cause.probability;
    causes.insert(causes.end() - 1, one.cause);
  }
  std::ranges::stable_sort(causes, std::greater(), &Cause::probability);
  const Cause& first = causes.front();
  finding.notice.subject = first.name;
  finding.clear = first.probability >= kClear;
  if (first.change) {
    finding.clear &=
        first.change->sd <= kSharpSize * std::abs(first.change->to - first.change->from);
    finding.notice.message = message_of(replay, suspects, now);
  } else if (const FaultFit& best = fits[odds.likeliest()];
             odds.is_explained() && !best.fault.hypothesis.listed) {
    const Suspect other{&best, {{}, 0, change_of(replay, best, standing)}};
    finding.notice.message = "none of the listed faults explains the readings; they look as if " +
                             what_changed(replay.design(), other);
  } else {
    finding.notice.message = odds.nothing > odds.misfit
                                 ? "the readings show no lasting change"
                                 : "no one change of a parameter or a signal explains the readings";
    if (odds.has_passed && odds.nothing <= odds.misfit)
      finding.notice.message += "; they have since returned to the model";
  }
  return finding;
}

}  // namespace twind::estimation
