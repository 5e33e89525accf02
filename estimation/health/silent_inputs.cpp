#include "estimation/health/silent_inputs.hpp"

#include <algorithm>
#include <cmath>

#include "estimation/filter/running_mean.hpp"
#include "sim_core/base/archive.hpp"

namespace twind::estimation {
namespace {

// With no stated timeout, a sample is overdue after this many of the longest of the latest gaps,
// or up to this many if they are uneven, as when it is sent on change. It takes a few to know.
constexpr double kGapsOfAnOverdue = 3;
constexpr double kGapsOfAnUnevenOverdue = 10;
constexpr int kFewestGaps = 4;
constexpr double kLongestKept = 15.0 / 16;
constexpr int kSamplesAveraged = 1000;

// A forecast takes a shorter silence for a sample that is still on its way, as no default timeout
// is shorter. Otherwise a link's jitter would set the input wandering for the whole horizon.
constexpr Duration kLongestJitter = std::chrono::seconds(1);

// An input may move as far as it ever has, or by this share of its size. It does so at this many
// times its usual pace, and at least within the averaged gaps.
constexpr double kShareOfItsSize = 0.1;
constexpr double kPaceInDoubt = 2;

}  // namespace

double SilentInputs::Record::spread() const {
  const double moved = high - low;
  return std::min(moved > 0 ? moved : kShareOfItsSize * std::abs(value), kLargestSize);
}

void SilentInputs::hear(const FilterDesign& design, Belief& belief, const Sample& sample) {
  const auto found = std::ranges::lower_bound(design.watched, sample.signal);
  if (found == design.watched.end() || *found != sample.signal) return;
  const auto place = static_cast<std::size_t>(found - design.watched.begin());
  Record& own = records_[place];
  const double value = belief.context.values[design.settings.signals[sample.signal].variable];
  if (own.last == kDawn) own.low = own.high = value;
  if (own.last != kDawn && sample.time > own.last) {
    const double gap = to_seconds(sample.time - own.last);
    const double step = std::min(std::abs(value - own.value), kLargestSize);
    own.longest = std::max(gap, kLongestKept * own.longest);
    const double weight = next_weight<kSamplesAveraged>(own.gaps);
    own.gap += (gap - own.gap) * weight;
    own.step += (step * step - own.step) * weight;
    if (!std::isnormal(own.step)) own.step = 0;
  }
  own.last = sample.time;
  own.value = value;
  own.low = std::min(own.low, value);
  own.high = std::max(own.high, value);
  if (own.overdue || own.gaps <= kFewestGaps) soonest_ = kDawn;
  if (own.overdue) overrule(design, belief, design.settings.signals[sample.signal].variable);
  own.overdue = false;
  own.unforeseen = design.settings.signals[sample.signal].interpolated;
  if (soonest_ != kDawn) soonest_ = std::min(soonest_, due(design, place));
}

void SilentInputs::foresee(const FilterDesign& design, std::size_t signal) {
  const auto found = std::ranges::lower_bound(design.watched, signal);
  if (found == design.watched.end() || *found != signal) return;
  records_[static_cast<std::size_t>(found - design.watched.begin())].unforeseen = false;
}

void SilentInputs::hold(const FilterDesign& design, Belief& belief) const {
  for (std::size_t place = 0; place < records_.size(); ++place) {
    const auto column = belief.column_of(SlowError::Of::input, design.watched[place]);
    if (!column || wanders(design, belief, place)) continue;
    if (belief.context.time >= late_from(design, place) && !records_[place].unforeseen) {
      belief.remove_error(*column);
    } else {
      belief.stir(*column, 0, 0);
    }
  }
}

bool SilentInputs::wanders(const FilterDesign& design, const Belief& belief,
                           std::size_t place) const {
  const std::size_t signal = design.watched[place];
  const Time now = belief.context.time;
  return records_[place].overdue && now >= late_from(design, place) &&
         (design.settings.signals[signal].timeout ||
          now >= records_[place].last + kLongestJitter) &&
         belief.column_of(SlowError::Of::input, signal);
}

Time SilentInputs::due(const FilterDesign& design, std::size_t place) const {
  const Record& own = records_[place];
  if (own.overdue) return kNever;
  if (!own.unforeseen) return late_from(design, place);
  // The doubt of a first gap is whole at once, so it leaves out the sample's own instant.
  return own.gaps > 0 ? own.last : own.last + Duration(1);
}

Time SilentInputs::late_from(const FilterDesign& design, std::size_t place) const {
  const Record& own = records_[place];
  const std::optional<Duration>& timeout = design.settings.signals[design.watched[place]].timeout;
  if (timeout == kLongestDuration || own.gaps < (timeout ? 1 : kFewestGaps)) return kNever;
  if (timeout) return own.last + *timeout;
  const double slack = kGapsOfAnUnevenOverdue * std::max(own.longest - own.gap, 0.0);
  return own.last + from_seconds(std::min(kGapsOfAnOverdue * own.longest + slack,
                                          kGapsOfAnUnevenOverdue * own.longest));
}

std::optional<Time> SilentInputs::next_due(const FilterDesign& design, Time until) {
  if (soonest_ > until) return std::nullopt;
  soonest_ = kNever;
  for (std::size_t place = 0; place < records_.size(); ++place) {
    soonest_ = std::min(soonest_, due(design, place));
  }
  return soonest_ <= until && soonest_ != kNever ? std::optional(soonest_) : std::nullopt;
}

void SilentInputs::doubt_overdue(const FilterDesign& design, Belief& belief) {
  for (std::size_t place = 0; place < records_.size(); ++place) {
    if (due(design, place) > belief.context.time) continue;
    Record& own = records_[place];
    own.overdue = true;
    const double sd = own.spread();
    if (!(sd >= kSmallestSize)) continue;
    const double share =
        kPaceInDoubt * kPaceInDoubt * own.step / (sd * sd) + 1.0 / kSamplesAveraged;
    const std::size_t column = belief.add_error(SlowError::Of::input, design.watched[place]);
    if (own.gaps == 0) {  // It has no pace yet, and may move by its whole size.
      belief.covariance.restart(column, std::min(std::abs(own.value), kLargestSize));
      continue;
    }
    belief.stir(column, std::min(share, 1.0) / (2 * own.gap), sd);
    if (own.unforeseen) continue;
    belief.covariance.restart(column, sd * std::sqrt(std::min(kGapsOfAnOverdue * share, 1.0)));
  }
}

void SilentInputs::overrule(const FilterDesign& design, Belief& belief, std::size_t variable) {
  for (std::size_t k = belief.errors.size(); k-- > 0;) {
    const SlowError& error = belief.errors[k];
    if (error.of == SlowError::Of::input &&
        design.settings.signals[error.subject].variable == variable) {
      belief.remove_error(belief.first_error() + k);
    }
  }
}

// Nothing says how far an interpolated input moves until its second sample.
bool SilentInputs::bear_on(const Belief& belief, std::span<const double> cross) const {
  for (const Record& own : records_) {
    if (own.unforeseen && own.gaps == 0) return true;
  }
  for (std::size_t k = 0; k < belief.errors.size(); ++k) {
    if (belief.errors[k].of == SlowError::Of::input && cross[belief.first_error() + k] != 0)
      return true;
  }
  return false;
}

void SilentInputs::stir_first_gaps(const FilterDesign& design, Belief& belief) const {
  for (std::size_t place = 0; place < records_.size(); ++place) {
    const Record& own = records_[place];
    const auto column = belief.column_of(SlowError::Of::input, design.watched[place]);
    if (!column || own.gaps > 0) continue;
    belief.drift[*column] = std::min(std::abs(own.value), kLargestSize) /
                            std::sqrt(to_seconds(belief.context.time - own.last));
  }
}

void SilentInputs::admit_jump(const FilterDesign& design, Belief& belief,
                              std::span<const double> cross) const {
  for (std::size_t place = 0; place < records_.size(); ++place) {
    const auto column = belief.column_of(SlowError::Of::input, design.watched[place]);
    if (!column || cross[*column] == 0) continue;
    const Record& own = records_[place];
    const double sd = std::min(std::max(own.spread(), std::abs(own.value)), kLargestSize);
    belief.covariance.inflate(*column, sd * sd);
    belief.stir(*column, belief.decay[*column], sd);
  }
}

void SilentInputs::serialise(Archive& archive) {
  for (std::size_t place = 0; place < records_.size(); ++place) {
    archive.group(std::to_string(place), [&own = records_[place]](Archive& one) {
      one.serialise("last", own.last);
      one.serialise("value", own.value);
      one.serialise("low", own.low);
      one.serialise("high", own.high);
      one.serialise("longest", own.longest);
      one.serialise("gap", own.gap);
      one.serialise("step", own.step);
      one.serialise("gaps", own.gaps);
      one.serialise("overdue", own.overdue);
      one.serialise("unforeseen", own.unforeseen);
      one.require(own.gaps == 0 || (own.gaps <= kSamplesAveraged && own.last != kDawn &&
                                    own.gap > 0 && own.longest > 0 && own.step >= 0),
                  "gap");
    });
  }
}

}  // namespace twind::estimation
