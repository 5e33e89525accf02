#include <algorithm>
#include <cmath>
#include <numbers>
#include <sstream>

#include <fmt/format.h>

#include "service/reports/check_report.hpp"
#include "sim_core/equations/model/equation_model.hpp"

namespace twind::service {
namespace {

using Lines = std::vector<std::string>;

constexpr std::size_t kPageWidth = 100;
constexpr std::size_t kMostListed = 12;
constexpr std::size_t kMostModesListed = 5;

/// Folded at spaces, with later lines further in.
std::string paragraph(const std::string& text, std::size_t indent) {
  if (text.starts_with(' ')) return std::string(indent, ' ') + text + '\n';
  std::string page, line(indent, ' ');
  std::istringstream words(text);
  bool fresh = true;
  for (std::string word; words >> word; fresh = false) {
    if (!fresh && line.size() + 1 + word.size() > kPageWidth) {
      page += line + '\n';
      line = std::string(indent + (text.starts_with("- ") ? 2 : 0), ' ') + word;
    } else {
      line += (fresh ? "" : " ") + word;
    }
  }
  return page + line + '\n';
}

std::string section(std::string_view title, const Lines& lines) {
  std::string text = lines.empty() ? "" : fmt::format("\n{}\n", title);
  for (const std::string& line : lines) text += paragraph(line, 2);
  return text;
}

std::string listed(Lines names) {
  if (names.size() > kMostListed) {
    names[kMostListed - 1] = fmt::format("{} more", names.size() - kMostListed + 1);
    names.resize(kMostListed);
  }
  if (names.size() < 2) return names.empty() ? "none" : names.front();
  return fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

std::string span_of(double seconds) {
  return seconds < 1e-6 || seconds > 1e9 ? fmt::format("{:.3g} s", seconds)
                                         : describe(from_seconds(seconds));
}

std::string unit_of(const Variable& variable) {
  return variable.unit.empty() || variable.unit == "1" ? "" : " " + variable.unit;
}

Lines units(const estimation::Assessment& found) {
  const Model& model = found.model();
  if (std::ranges::all_of(model.variables(), &std::string::empty, &Variable::unit)) {
    return {"No variable has a unit, so none were checked."};
  }
  const Lines bare = found.without_unit();
  Lines lines{bare.empty() ? "Every variable has a unit, and they agree in every equation."
                           : "They agree where they are given. Unchecked, for want of a unit: " +
                                 listed(bare) + "."};
  if (model.equations().get() != &model)
    lines = {"Its equations cannot be seen, so none were checked."};
  for (const std::string& note : model.notes()) lines.push_back("- " + note);
  return lines;
}

std::string story(const estimation::Assessment& found) {
  const estimation::LongRunBehaviour& behaviour = found.behaviour;
  const std::string time = span_of(behaviour.seconds);
  switch (behaviour.kind) {
    case estimation::LongRunBehaviour::Kind::still:
      return "It starts at rest, and stays there. To see it move, change an input or a state with "
             "--set.";
    case estimation::LongRunBehaviour::Kind::settles:
      return fmt::format("It settles, to within 1% after about {}.", time);
    case estimation::LongRunBehaviour::Kind::oscillates:
      return fmt::format(
          "It does not settle: {} keeps oscillating between {:.3g} and {:.3g}, with a period of "
          "{}.",
          behaviour.subject, behaviour.low, behaviour.high, span_of(behaviour.period));
    case estimation::LongRunBehaviour::Kind::cycles:
      return fmt::format("There is none: it keeps cycling through its events, with '{}' every {}.",
                         behaviour.subject, span_of(behaviour.period));
    case estimation::LongRunBehaviour::Kind::stops:
      return fmt::format("There is none: the event '{}' stops it after {}.", behaviour.subject,
                         time);
    case estimation::LongRunBehaviour::Kind::drifts:
      return fmt::format("It does not settle: {} is still changing after {}.", behaviour.subject,
                         time);
    case estimation::LongRunBehaviour::Kind::runs_away:
      return fmt::format("It does not settle: {} grows without bound.", behaviour.subject);
    case estimation::LongRunBehaviour::Kind::fails:
      break;
  }
  return fmt::format("It does not settle: the run fails after {} (see the warnings).", time);
}

/// A row for each state and output, and one for each field.
Lines rest_table(const estimation::Assessment& found) {
  const Model& model = found.model();
  Lines rows(model.variables().size());
  const auto row = [](const std::string& name, const std::string& value, const Variable& variable) {
    return fmt::format("  {:<15} {}{}", name, value, unit_of(variable));
  };
  for (std::size_t i = model.first_state(); i < rows.size(); ++i) {
    rows[i] = row(model.names()[i], fmt::format("{:.6g}", found.rest[i] + 0.0), model.variable(i));
  }
  for (const ModelField& field : model.fields()) {
    std::vector<double> values;
    for (const std::size_t point : field.points) {
      values.push_back(found.rest[point]);
      rows[point].clear();
    }
    const std::string low = fmt::format("{:.6g}", std::ranges::min(values));
    const std::string high = fmt::format("{:.6g}", std::ranges::max(values));
    const std::size_t place = field.points[1];
    rows[place] = row(field.name, low == high ? low : fmt::format("{} to {}", low, high),
                      model.variable(place)) +
                  fmt::format(", over {} points", values.size());
  }
  std::erase(rows, "");
  if (const std::size_t count = rows.size(); count > kMostListed + 1) {
    rows.resize(kMostListed);
    rows.push_back(fmt::format("  and {} more, which --json lists", count - kMostListed));
  }
  return rows;
}

Lines steady_state(const estimation::Assessment& found) {
  const Model& model = found.model();
  const estimation::LongRunBehaviour& behaviour = found.behaviour;
  if (model.state_count() == 0) return {"The model has no states: its outputs follow at once."};
  Lines held, lines;
  for (std::size_t i = model.first_input(); i < model.first_state(); ++i) {
    held.push_back(fmt::format("{} = {:.6g}{}", model.names()[i], found.start.values[i],
                               unit_of(model.variable(i))));
  }
  if (!held.empty()) lines.push_back("Inputs are held at " + listed(held) + ".");
  lines.push_back(story(found));
  if (behaviour.ends_at_rest() && found.dynamics->structure().steps_use_time) {
    lines.emplace_back(
        "That holds for the first month or so. The equations read the time, and may "
        "move it later.");
  }
  if (!behaviour.rest) return lines;
  if (behaviour.rest_modes.grow()) {
    lines.emplace_back("This point of balance is unstable, so the least disturbance grows:");
  } else if (!behaviour.ends_at_rest()) {
    lines.emplace_back("It would stay at this point of balance if it started there:");
  }
  std::ranges::copy(rest_table(found), std::back_inserter(lines));
  return lines;
}

std::string mode_text(estimation::Eigenvalue mode) {
  const std::string constant = span_of(1 / std::abs(mode.real()));
  if (mode.imag() == 0) return constant + (mode.real() > 0 ? " (growing)" : "");
  const std::string swing =
      "a swing with a period of " + span_of(2 * std::numbers::pi / mode.imag());
  if (mode.real() == 0) return swing + " (undamped)";
  return fmt::format("{} ({} with time constant {})", swing,
                     mode.real() > 0 ? "growing" : "decaying", constant);
}

std::string modes_text(const estimation::Modes& modes) {
  Lines texts;
  for (const estimation::Eigenvalue mode : modes.values) {
    if (mode != 0.0) texts.push_back(mode_text(mode));
  }
  const std::size_t count = texts.size(), neutral = modes.values.size() - count;
  texts.erase(std::unique(texts.begin(), texts.end()), texts.end());
  std::string text = listed(texts);
  if (texts.size() > kMostModesListed || (!modes.complete && texts.size() > 3)) {
    text = fmt::format("{}, {}, {} and on down to {}{}", texts[0], texts[1], texts[2], texts.back(),
                       modes.complete ? fmt::format(", {} in all", count) : "");
  }
  if (neutral == 0 || count == 0) return text + ".";
  return fmt::format("{}; and {} that neither decay{} nor grow{}.", text,
                     neutral == 1 ? "one quantity" : fmt::format("{} quantities", neutral),
                     neutral == 1 ? "s" : "", neutral == 1 ? "s" : "");
}

Lines time_constants(const estimation::Assessment& found) {
  if (found.model().state_count() == 0) return {};
  const std::string start = modes_text(found.behaviour.start_modes);
  const std::string rest = modes_text(found.behaviour.rest_modes);
  Lines lines{"At the start: " + start};
  if (found.behaviour.rest && rest == start) lines = {"At the start and in balance: " + start};
  if (found.behaviour.rest && rest != start) lines.push_back("In balance: " + rest);
  if (found.stiffness() > estimation::kStiff) {
    lines.push_back(fmt::format(
        "It is stiff: the slowest is {:.0f} times the fastest, so prefer the default solver.",
        found.stiffness()));
  }
  if (found.model().has_delays()) {
    lines.emplace_back(
        "Delays are left out of these figures. A delay in a loop can add an oscillation.");
  }
  return lines;
}

std::string error_text(const Model& model, const estimation::RunError& error) {
  if (error.failure) return "beyond measure, as the run fails";
  if (error.relative < 1e-12) return "no more than rounding";
  const Variable& state = model.variable(error.variable);
  const auto rough = [](double value) {
    return fmt::format("{:.{}g}", value < 99 ? value : std::round(value), value < 99 ? 2 : 6);
  };
  return fmt::format("{}{} in {} ({}% of its range)", rough(error.absolute), unit_of(state),
                     state.name, rough(100 * error.relative));
}

Lines solver(const estimation::Assessment& found) {
  Lines lines;
  if (found.limits) lines.push_back(found.limits->verdict(found.request.stepping.step) + ".");
  if (!found.refinement) {
    lines.emplace_back("Nothing moves, so there is no error to measure.");
    return lines;
  }
  const auto& [horizon, error, halved] = *found.refinement;
  if (horizon == Duration::zero()) {
    lines.emplace_back("The run ends too soon to measure an error.");
    return lines;
  }
  lines.push_back(
      fmt::format("Over {}, the largest error {} is {}.", describe(horizon),
                  halved ? "at this step" : "of the default solver, against a finer run,",
                  error_text(found.model(), error)));
  if (halved) lines.push_back("At half the step it is " + error_text(found.model(), *halved) + ".");
  return lines;
}

std::string blind_text(const estimation::BlindSpot& spot) {
  std::string text = listed(spot.names);
  if (spot.input_delay) return text + " only delays an input, so a twin cannot learn it.";
  if (spot.names.size() > 1) {
    text += " cannot be told apart";
  } else {
    text += spot.alone ? " has no effect on any sensor" : " cannot be determined in full";
  }
  if (spot.fades)
    return text + ". A wrong start fades by itself, but the estimate rests on the model.";
  if (!spot.spoils.empty()) text += ", which leaves " + listed(spot.spoils) + " in doubt too";
  if (spot.names.size() == 1) return text + ".";
  return fmt::format("{}. Fix or measure {} of them.", text, spot.missing);
}

Lines sensors(const estimation::Observability& seen) {
  if (!seen.examined) return {"Not examined, as the model cannot make a trial run."};
  Lines lines{"Fused: " + listed(seen.sensors) + ".",
              fmt::format("Can be determined{}: {}.",
                          seen.stirred.empty() ? "" : ", given changes of " + listed(seen.stirred),
                          listed(seen.determined))};
  for (const estimation::BlindSpot& spot : seen.always) lines.push_back("- " + blind_text(spot));
  for (const estimation::BlindSpot& spot : seen.inconclusive) {
    const bool several = spot.names.size() > 1;
    lines.push_back(fmt::format(
        "- Not settled: a trial run of {} did not {} {}, but the equations link {} to a sensor in "
        "a "
        "way that it may not have tried. Try a longer --until, or other values with --set.",
        describe(seen.trial), several ? "separate" : "reveal", listed(spot.names),
        several ? "them" : "it"));
  }
  for (const estimation::BlindSpot& spot : seen.when_steady) {
    lines.push_back("- While the asset runs steadily, " + blind_text(spot));
  }
  if (seen.left_out > 0) {
    lines.push_back(fmt::format("Only {} unknowns were examined; {} more were taken as known.",
                                estimation::kMostUnknowns, seen.left_out));
  }
  return lines;
}

void add_limits_of(const estimation::Isolability& faults, std::string_view lead, Lines& lines) {
  for (const std::vector<std::string>& group : faults.alike) {
    lines.push_back(fmt::format("- {}{} look alike.", lead, listed(group)));
  }
  if (faults.unseen.empty()) return;
  lines.push_back(fmt::format("- {}a change of {} is not seen.", lead, listed(faults.unseen)));
}

Lines faults(const estimation::Observability& seen) {
  if (!seen.faults) return {};
  Lines lines{fmt::format("Can be seen and told apart{}: {}.",
                          seen.stirred.empty() ? "" : ", given changes of " + listed(seen.stirred),
                          listed(seen.faults->told_apart))};
  add_limits_of(*seen.faults, "In the trial run, ", lines);
  if (seen.faults_when_steady) {
    estimation::Isolability further = *seen.faults_when_steady;
    std::erase_if(further.alike,
                  [&](const auto& group) { return std::ranges::count(seen.faults->alike, group); });
    std::erase_if(further.unseen,
                  [&](const auto& name) { return std::ranges::count(seen.faults->unseen, name); });
    add_limits_of(further, "While the asset runs steadily, ", lines);
  }
  if (seen.faults->left_out > 0) {
    lines.push_back(fmt::format("{} more were not examined.", seen.faults->left_out));
  }
  return lines;
}

}  // namespace

std::string text_report(const estimation::Assessment& assessment) {
  const Model& model = assessment.model();
  Lines concerns = assessment.concerns();
  for (std::string& line : concerns) line.insert(0, "- ");
  std::string text = fmt::format("{} is a valid {}, with {} state{}.\n", assessment.request.file,
                                 assessment.observability ? "twin" : "model", model.state_count(),
                                 model.state_count() == 1 ? "" : "s");
  if (!model.description().empty()) text += paragraph(model.description(), 0);
  text += section("Units", units(assessment));
  text += section("Steady state", steady_state(assessment));
  text += section("Time constants", time_constants(assessment));
  text += section("Solver", solver(assessment));
  if (assessment.observability) {
    text += section("Sensors", sensors(*assessment.observability));
    text += section("Faults", faults(*assessment.observability));
  }
  text += section("Warnings", concerns);
  return text + '\n' + paragraph(std::string(kCaveat), 0);
}

}  // namespace twind::service
