#include "tools/survey/choice.hpp"

#include <algorithm>
#include <filesystem>
#include <functional>

#include <fmt/core.h>

#include "ingest/logs/column_name.hpp"
#include "sim_core/base/text.hpp"
#include "sim_core/dynamics/model.hpp"
#include "sim_core/units/unit.hpp"
#include "tools/survey/names.hpp"

namespace twind::survey {
namespace {

/// The best first.
enum class Promise {
  smooth,
  jumpy,
  unproven,
  two_valued,
  constant,
  counter,
  on_off,
  housekeeping,
  wordy
};

Promise promise_of(const Signal& signal) {
  constexpr std::size_t kFewest = 5;
  constexpr double kMostSmoothSteps = 0.1;  // Their mean square, over the variance.
  const Behaviour& seen = signal.behaviour;
  if (signal.words > 0) return Promise::wordy;
  if (is_housekeeping(signal.name) || (signal.name.size() > 1 && stamp_rank(signal.name) > 1))
    return Promise::housekeeping;
  if (signal.is_switch) return Promise::on_off;
  if (seen.count > 1 && seen.least == seen.most) return Promise::constant;
  if (seen.count == 1) return Promise::unproven;
  if (seen.count < kFewest) return Promise::jumpy;
  if (seen.steps_evenly) return Promise::counter;
  if (seen.levels.size() == 2) return Promise::two_valued;
  return seen.squared_steps <= kMostSmoothSteps * seen.squares ? Promise::smooth : Promise::jumpy;
}

std::vector<const Signal*> by_promise(const Survey& survey) {
  std::vector<const Signal*> signals;
  signals.reserve(survey.signals.size());
  for (const Signal& signal : survey.signals) signals.push_back(&signal);
  std::ranges::stable_sort(signals, {}, [](const Signal* signal) { return promise_of(*signal); });
  return signals;
}

std::optional<Unit> known_unit(const std::string& text) {
  try {
    return parse_unit(text, {});
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// A signal, with its name taken apart.
struct Candidate {
  explicit Candidate(const Signal& of)
      : signal(&of), whole(folded(of.name)), parts(split_unit(of.name)) {
    const bool is_stated = !of.unit.empty();
    spelling = is_stated ? unit_spelling(of.unit) : parts.unit;
    parts.is_stated = parts.is_stated || is_stated;
    unit = known_unit(spelling);
  }

  const Signal* signal;
  std::string whole;
  NameAndUnit parts;
  std::string spelling;
  std::optional<Unit> unit;
};

/// The worst first.
enum class Fit { none, by_meaning, by_stem, by_name, exact };

Fit fit_of(const Candidate& candidate, const Variable& variable, const std::string& name,
           const std::optional<Unit>& unit) {
  const std::string& written = candidate.signal->name;
  const bool clashes = candidate.unit && unit && !candidate.unit->has_dimension_of(*unit);
  if (clashes && (candidate.parts.is_stated || candidate.whole != name)) return Fit::none;
  if (written == variable.name) return Fit::exact;
  // One letter says too little without its case: h is no H.
  if (name.size() > 1 || written.starts_with(variable.name)) {
    if (candidate.whole == name) return Fit::by_name;
    if (candidate.parts.stem == name && candidate.unit) return Fit::by_stem;
  }
  constexpr std::string_view kTemperatures = " temp temperature ";
  const bool is_temperature = ingest::is_among(name, kTemperatures) ||
                              (variable.name == "T" && unit && unit->is_temperature());
  return is_temperature && ingest::is_among(candidate.parts.stem, kTemperatures) ? Fit::by_meaning
                                                                                 : Fit::none;
}

/// Whether a tag says what the model's name says, as "motor" does for dc_motor.
bool is_tagged_as(const Signal& signal, const std::string& model) {
  const std::vector<std::string> words =
      ingest::words_in(std::filesystem::path(model).stem().string());
  return std::ranges::count(words, folded(signal.address.tag)) > 0;
}

Match match_variable(const Variable& variable, const std::vector<Candidate>& candidates,
                     const std::string& model) {
  Match match{
      .variable = variable.name, .is_input = variable.role == Role::input, .value = variable.value};
  const std::string name = folded(variable.name);
  const std::optional<Unit> unit = known_unit(variable.unit);
  Fit best = Fit::none;
  std::vector<const Candidate*> fitting;
  for (const Candidate& candidate : candidates) {
    const Fit fit = fit_of(candidate, variable, name, unit);
    if (fit == Fit::none || fit < best) continue;
    if (fit > best) fitting.clear();
    best = fit;
    fitting.push_back(&candidate);
  }
  const auto is_tagged = [&](const Candidate* one) { return is_tagged_as(*one->signal, model); };
  if (fitting.size() > 1 && std::ranges::count_if(fitting, is_tagged) == 1) {
    match.doubt = fmt::format("a guess among {} fields, by its tag", fitting.size());
    std::erase_if(fitting, std::not_fn(is_tagged));
  }
  // As "speed" is beside "sd/speed" or "setpoint.speed".
  const auto is_outermost = [&](const Candidate* one) {
    const Address& address = one->signal->address;
    return address.field == one->signal->name && address.tag.empty();
  };
  const auto is_elsewhere = [&](const Candidate* one) {
    return one->signal->address.topic != fitting.front()->signal->address.topic;
  };
  if (fitting.size() > 1 && std::ranges::count_if(fitting, is_outermost) == 1 &&
      std::ranges::none_of(fitting, is_elsewhere)) {
    match.doubt = fmt::format("a guess among {} fields, as the outermost", fitting.size());
    std::erase_if(fitting, std::not_fn(is_outermost));
  }
  if (fitting.size() != 1) {
    match.doubt = fitting.empty() ? "no field fits it"
                                  : fmt::format("{} fields fit it equally", fitting.size());
    return match;
  }
  const Candidate& found = *fitting.front();
  match.signal = found.signal;
  if (best == Fit::by_meaning) match.doubt = "a guess, as it is the only temperature";
  if (found.spelling.empty() || (!found.parts.is_stated && found.whole == name)) return match;
  if (!found.unit || !unit) {
    match.doubt += fmt::format("{}it is in {}, which is not converted",
                               match.doubt.empty() ? "" : "; ", in_quotes(found.spelling));
  } else if (found.spelling != variable.unit) {
    match.unit = found.spelling;
  }
  return match;
}

void withdraw(Match& match, std::string why) {
  match.signal = nullptr;
  match.unit.clear();
  match.doubt = std::move(why);
}

}  // namespace

const Signal* Choice::lead() const {
  for (const bool is_input : {false, true}) {
    for (const Match& match : matches) {
      if (match.signal != nullptr && match.is_input == is_input) return match.signal;
    }
  }
  return nullptr;
}

bool can_share_a_file(const Signal& one, const Signal& other) {
  return one.address.id_field == other.address.id_field &&
         one.address.has_id_mark() == other.address.has_id_mark();
}

Choice choose_level(const Survey& survey) {
  Choice choice{.model = std::string(kLevelModel), .others = by_promise(survey)};
  choice.matches.push_back({.variable = "level", .signal = choice.others.front()});
  choice.others.erase(choice.others.begin());
  return choice;
}

Choice match_model(const Survey& survey, const Model& model, std::string name) {
  Choice choice{.model = std::move(name), .others = by_promise(survey)};
  const std::vector<Candidate> candidates(survey.signals.begin(), survey.signals.end());
  std::map<const Signal*, int> uses;
  for (std::size_t index = model.first_input(); index < model.variables().size(); ++index) {
    if (model.field_of(index) != nullptr) continue;
    ++uses[choice.matches
               .emplace_back(match_variable(model.variable(index), candidates, choice.model))
               .signal];
  }
  for (Match& match : choice.matches) {
    if (match.signal != nullptr && uses[match.signal] > 1 && match.signal->name != match.variable)
      withdraw(match, in_quotes(match.signal->name) + " fits another variable too");
  }
  const Signal* lead = choice.lead();
  for (Match& match : choice.matches) {
    if (match.signal != nullptr && !can_share_a_file(*lead, *match.signal))
      withdraw(match, in_quotes(match.signal->name) + " has its id in another place");
    std::erase(choice.others, match.signal);
  }
  return choice;
}

}  // namespace twind::survey
