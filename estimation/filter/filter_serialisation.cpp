// How a filter saves itself by name, and what it takes over once its files have changed.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "estimation/filter/filter_state.hpp"
#include "sim_core/base/archive.hpp"
#include "sim_core/base/text.hpp"

namespace twind::estimation {
namespace {

/// What the files say of a variable. Only of a learned or fixed one do `value` and `sd` count.
struct Declared {
  enum class Use { state, fed, learned, fixed };
  static constexpr std::array kUseWords{"state", "fed", "learned", "fixed"};

  Use use = Use::state;
  std::string unit;
  double min = 0, max = 0, value = 0, sd = 0;

  bool is_parameter() const { return use == Use::learned || use == Use::fixed; }

  void serialise(Archive& archive) {
    archive.serialise("use", use, kUseWords);
    archive.serialise("unit", unit);
    archive.serialise("min", min);
    archive.serialise("max", max);
    if (!is_parameter()) return;
    archive.serialise("declared_value", value);
    archive.serialise("declared_sd", sd);
  }
};

Declared declared_as(const FilterDesign& design, const Asset& asset, std::size_t index) {
  const Variable& variable = design.model().variable(index);
  Declared declared{Declared::Use::state, variable.unit, variable.min, variable.max};
  if (index >= design.model().first_state()) return declared;
  const bool fed = design.mentions[index].input_noise.has_value();
  const auto column = design.column_of(index);
  declared.use = fed ? Declared::Use::fed : column ? Declared::Use::learned : Declared::Use::fixed;
  declared.sd = column ? design.augmented[*column].sd : 0;

  const auto own = asset.parameters.find(variable.name);
  declared.value = design.tuning_of(index).value.value_or(variable.value);
  if (own != asset.parameters.end()) declared.value = own->second;
  return declared;
}

/// Why nothing that was known or set of a variable holds any more; empty if it still does.
std::string_view what_was_edited(const Declared& then, const Declared& now) {
  if (then.unit != now.unit && !then.unit.empty()) return "its unit was edited";
  if (then.is_parameter() && now.is_parameter()) {
    if (then.value != now.value) return "its value was edited";
    if (then.sd != now.sd) return "its sd was edited";
    if (now.use == Declared::Use::learned) return {};
  }
  return then.use == now.use ? "" : "it has another role now";
}

// A state may stray a little past its bounds, so only new ones are held against it.
bool fits_bounds(double value, const Declared& then, const Declared& now) {
  if (then.min == now.min && then.max == now.max) return true;
  if (now.use == Declared::Use::learned) return value > now.min && value < now.max;
  return value >= now.min && value <= now.max;
}

/// Whether the value was kept. With `in_use` false, it only finds what has been edited.
bool serialise_variable(Archive& archive, const std::string& name, const Declared& now, bool in_use,
                        double& value) {
  Declared then = now;
  double saved = value;
  then.serialise(archive);
  archive.serialise("value", saved);
  if (!archive.reading()) return true;
  archive.require(std::isfinite(saved), name);
  std::string_view reason = what_was_edited(then, now);
  if (!reason.empty()) archive.losses().variables.insert(name);
  if (!in_use && !reason.empty() && then.use == Declared::Use::learned) {
    archive.losses().lines.push_back(
        fmt::format("what was learned of {} is dropped: {}", in_quotes(name), reason));
  }
  if (!in_use) return false;
  if (reason.empty() && !fits_bounds(saved, then, now)) reason = "that is outside its new bounds";
  if (reason.empty()) {
    value = saved;
  } else if (then.use != Declared::Use::fixed || saved != then.value) {
    archive.losses().lines.push_back(
        fmt::format("{} = {:g} is dropped: {}", in_quotes(name), saved, reason));
  }
  return reason.empty();
}

void report_vanished(Archive& variables) {
  for (const std::string& name : variables.unread()) {
    variables.group(name, [&](Archive& one) {
      Declared then;
      double saved = 0;
      then.serialise(one);
      one.serialise("value", saved);
      if (then.use == Declared::Use::fixed && saved == then.value) return;
      one.losses().lines.push_back(
          fmt::format("{} = {:g} is dropped: the model no longer has it", in_quotes(name), saved));
    });
  }
}

// What is kept and what starts anew are independent of each other, so the whole stays positive.
// True if all of it is kept.
bool serialise_covariance(Archive& archive, const FilterDesign& design,
                          const std::vector<bool>& kept, Belief& belief) {
  const std::size_t size = design.augmented.size();
  Record::Words names(size);
  for (std::size_t c = 0; c < size; ++c)
    names[c] = design.model().names()[design.augmented[c].variable];
  const auto entry = [&](std::size_t i) -> double& {
    return belief.covariance.entries()[i / size * belief.size() + i % size];
  };
  Record::Words saved_names = names;
  Record::Numbers saved(size * size);
  for (std::size_t i = 0; i < saved.size(); ++i) saved[i] = entry(i);
  archive.serialise("columns", saved_names);
  archive.serialise("covariance", saved);
  if (!archive.reading()) return true;
  const std::size_t none = saved_names.size();
  archive.require(is_covariance(saved, none), "covariance");
  std::vector<std::size_t> from(size, none);
  for (std::size_t c = 0; c < size; ++c) {
    if (!kept[design.augmented[c].variable]) continue;
    from[c] =
        static_cast<std::size_t>(std::ranges::find(saved_names, names[c]) - saved_names.begin());
  }
  for (std::size_t i = 0; i < size * size; ++i) {
    const std::size_t row = from[i / size], column = from[i % size];
    if (row == none && column == none) continue;
    entry(i) = row == none || column == none ? 0 : saved[row * none + column];
  }
  return saved_names == names && std::ranges::count(from, none) == 0;
}

void serialise_lag(Archive& archive, const FilterDesign& design, Belief& belief) {
  archive.serialise("behind", belief.behind);
  archive.serialise("jacobian", belief.jacobian);
  archive.require(belief.behind >= Duration() &&
                      (belief.jacobian.size() == design.model().state_count() * belief.size() ||
                       (belief.jacobian.empty() && belief.behind == Duration())),
                  "jacobian");
}

}  // namespace

void FilterState::serialise_awaited(Archive& archive, std::size_t variable, bool unread) {
  Awaited* found = awaiting(variable);
  if (found == nullptr) return;
  bool awaited = !archive.reading() || unread;
  archive.serialise("awaited", awaited);
  if (!awaited) found->footing = Footing::known;
}

void FilterState::serialise(Archive& archive) {
  const Model& model = design().model();
  archive.serialise("started", started_);
  std::vector<bool> kept(model.value_count());
  archive.group("variables", [&](Archive& variables) {
    for (std::size_t v = 0; v < kept.size(); ++v) {
      variables.group(model.names()[v], [&](Archive& one) {
        kept[v] = serialise_variable(one, model.names()[v], declared_as(design(), *asset_, v),
                                     started_, belief_.context.values[v]);
        const auto column = design().column_of(v);
        if (!kept[v]) return;
        bool unread = column && unread_[*column];
        if (column) {
          one.serialise("unread", unread);
          unread_[*column] = unread_[*column] && unread;
        }
        serialise_awaited(one, v, unread);
      });
    }
    if (started_) report_vanished(variables);
  });
  std::erase_if(awaited_, [](const Awaited& one) { return one.footing == Footing::known; });
  if (!started_) return;

  design().dynamics->serialise(archive, belief_.context);
  const bool whole = serialise_covariance(archive, design(), kept, belief_);
  if (whole && serialise_learning(archive)) serialise_lag(archive, design(), belief_);
  archive.serialise("stalled", stalled_);
  archive.serialise("samples_to_forget", samples_to_forget_);
  archive.group("sensors", [&](Archive& sensors) { health_.serialise(sensors, design()); });
  trial_.serialise(archive, *this);
}

}  // namespace twind::estimation
