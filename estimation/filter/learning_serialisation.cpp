// How a filter saves what it has learned of its errors. All of that hangs together, so it is taken
// over whole or learned again.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "estimation/filter/filter_state.hpp"
#include "sim_core/base/archive.hpp"

namespace twind::estimation {
namespace {

/// What the files say of the errors, beyond the columns of the covariance.
Record::Words layout_of(const FilterDesign& design) {
  const std::vector<SignalSettings>& signals = design.settings.signals;
  Record::Words words;
  for (const std::size_t signal : design.fused) {
    const Bias bias = signals[signal].bias.value_or(Bias{});
    words.push_back(fmt::format("{} {} {} {} {}", signal, design.stored_name_of(signal),
                                signals[signal].noise > 0, bias.sd,
                                bias.over.value_or(Duration()).count()));
  }
  for (const std::size_t signal : design.watched) {
    words.push_back(fmt::format("{} {}", signal, design.stored_name_of(signal)));
  }
  for (const Part& part : design.sources.parts) {
    words.push_back(fmt::format("{} {} {} {:d}{:d}{:d}", part.first, part.count, part.site,
                                part.stated, part.white.has_value(), part.slow.has_value()));
  }
  return words;
}

bool is_possible(const FilterDesign& design, const Belief& belief, const SlowError& error) {
  const ErrorSources& sources = design.sources;
  const auto is_sized = [&](const std::optional<std::size_t>& source) {
    return source && belief.size_of(*source) > 0;
  };
  if (error.of == SlowError::Of::rate) {
    return error.subject < sources.parts.size() && is_sized(sources.parts[error.subject].slow);
  }
  if (error.of == SlowError::Of::input)
    return std::ranges::binary_search(design.watched, error.subject);
  return std::ranges::binary_search(design.fused, error.subject) &&
         (error.of == SlowError::Of::bias || is_sized(sources.sensors[error.subject].ripple));
}

void serialise_errors(Archive& archive, const FilterDesign& design, Belief& belief) {
  std::vector<SlowError> errors = belief.errors;
  archive.list("errors", errors, [&](Archive& one, SlowError& error) {
    auto subject = static_cast<int>(error.subject);
    one.serialise("of", error.of, std::array{"bias", "ripple", "rate", "input"});
    one.serialise("subject", subject);
    one.serialise("value", error.value);
    error.subject = static_cast<std::uint32_t>(subject);
    one.require(std::isfinite(error.value) && is_possible(design, belief, error), "errors");
  });
  if (archive.reading()) {
    while (!belief.errors.empty()) belief.remove_error(belief.size() - 1);
    for (const SlowError& error : errors) {
      archive.require(!belief.column_of(error.of, error.subject), "errors");
      belief.add_error(error.of, error.subject);
    }
    belief.errors = errors;
  }
  if (errors.empty()) return;
  const std::size_t first = belief.first_error(), size = belief.size();
  const std::span<double> entries = belief.covariance.entries();
  archive.serialise("covariance", entries.subspan(first * size));
  archive.serialise("drift", std::span(belief.drift).subspan(first));
  archive.serialise("decay", std::span(belief.decay).subspan(first));
  if (!archive.reading()) return;
  for (std::size_t i = first * size; i < entries.size(); ++i) {
    entries[i % size * size + i / size] = entries[i];
  }
  archive.require(is_covariance(entries, size), "covariance");
}

}  // namespace

/// Returns whether the belief now has the columns that it was saved with.
bool FilterState::serialise_learning(Archive& archive) {
  const ErrorSources& sources = design().sources;
  bool as_saved = belief_.errors.empty();
  archive.group("learning", [&](Archive& own) {
    as_saved = own.same("layout", layout_of(design()));
    if (!as_saved) {
      Record::Numbers dropped;
      own.serialise("sizes", dropped);
      if (dropped.empty()) return;
      own.losses().lines.emplace_back(
          "the errors of the model and the sensors are learned again: the signals, or which of "
          "their errors the file states, were edited");
      return;
    }
    const auto numbers = [&](std::string_view name, std::vector<double>& values, std::size_t count,
                             bool may_be_none) {
      own.serialise(name, values);
      own.require(values.size() == count || (may_be_none && values.empty()), name);
    };
    const auto is_size = [](double size) { return size >= 0 && std::isfinite(size); };
    numbers("sizes", belief_.sizes, sources.all.size(), true);
    own.require(std::ranges::all_of(belief_.sizes, is_size), "sizes");
    serialise_errors(own, design(), belief_);
    const std::size_t size = belief_.size(), states = design().model().state_count();
    const std::size_t slopes = belief_.sizes.empty() ? 0 : sources.slots * size;
    own.group("track", [&](Archive& track) { track_.serialise(track, design()); });
    numbers("guess_slopes", belief_.guess_slopes, slopes, false);
    numbers("covariance_slopes", belief_.covariance_slopes, slopes * size, false);
    numbers("corrections", belief_.corrections, track_.horizons() * size, false);
    numbers("dead_zone", belief_.dead_zone, states * (belief_.first_error() - states), true);
    numbers("disturbance", belief_.context.disturbance, states, true);
    numbers("trusted", trusted_, belief_.context.values.size(), true);
    own.serialise("readings", readings_);
    own.serialise("inputs", inputs_);
    own.group("learner", [&](Archive& learner) { learner_.serialise(learner, design()); });
    if (own.reading()) sources.impose(design(), belief_);
  });
  return as_saved;
}

}  // namespace twind::estimation
