#include "service/reports/fit_report.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "sim_core/dynamics/model.hpp"

namespace twind::service {
namespace {

using FitJson = nlohmann::ordered_json;
using TextRows = std::vector<std::vector<std::string>>;

std::string figure_or_dash(double value, int digits) {
  return std::isfinite(value) ? fmt::format("{:.{}g}", value, digits) : "-";
}

std::string doubt_in_words(const estimation::Calibration& fit, std::size_t free) {
  const double sd = fit.uncertainty.sds[free];
  if (std::isinf(sd)) return "not determined";
  return fmt::format("+/- {:.2g}{}", sd, fit.on_bound[free] ? ", on its bound" : "");
}

/// Columns that have nothing under their heading are left out.
std::string lined_up(const TextRows& rows) {
  std::vector<std::string> lines(rows.size());
  for (std::size_t column = 0; column < rows.front().size(); ++column) {
    const auto is_blank = [&](const auto& row) {
      return row[column].empty() || row[column] == "-";
    };
    if (std::all_of(rows.begin() + 1, rows.end(), is_blank)) continue;
    std::size_t width = 0;
    for (const auto& row : rows) width = std::max(width, row[column].size());
    for (std::size_t r = 0; r < rows.size(); ++r) {
      lines[r] += fmt::format("  {:<{}}", rows[r][column], width);
    }
  }
  std::string text = "\n";
  for (const std::string& line : lines) {
    text.append(line, 0, line.find_last_not_of(' ') + 1).push_back('\n');
  }
  return text;
}

TextRows value_rows(const estimation::FitTask& task, const estimation::Calibration& fit) {
  TextRows rows{{"value", "first guess", "fitted", "sd", "unit"}};
  for (std::size_t j = 0; j < fit.values.size(); ++j) {
    const estimation::FreeValue& value = task.free()[j];
    rows.push_back({task.label(j), figure_or_dash(value.first_guess, 6),
                    figure_or_dash(fit.values[j], 6), doubt_in_words(fit, j),
                    task.model().variable(value.variable).unit});
  }
  return rows;
}

TextRows sensor_rows(const FitFindings& findings) {
  TextRows rows{{"sensor", "RMSE before", "after", "held out", "noise", "unit", "nis", "held out"}};
  for (std::size_t s = 0; s < findings.nis.size(); ++s) {
    const estimation::SignalSettings& signal = findings.tuned.settings.signals[s];
    if (signal.kind != SampleKind::sensor) continue;
    const estimation::SensorErrors& errors = findings.fit.sensors[s];
    rows.push_back(
        {signal.name + (signal.fuse ? "" : " (reference)"), figure_or_dash(errors.before, 4),
         figure_or_dash(errors.after, 4), figure_or_dash(errors.held_out, 4),
         figure_or_dash(signal.fuse ? signal.noise : kNoValue, 3),
         findings.task.model().variable(signal.variable).unit, figure_or_dash(findings.nis[s], 3),
         figure_or_dash(findings.held_out_nis[s], 3)});
  }
  return rows;
}

void add_fitted_values(const estimation::FitTask& task, const estimation::Calibration& fit,
                       FitJson& report) {
  const auto name_of_value = [&](std::size_t j) {
    return task.model().variable(task.free()[j].variable).name;
  };
  for (std::size_t j = 0; j < fit.values.size(); ++j) {
    const estimation::FreeValue& value = task.free()[j];
    const FitJson entry{{"value", fit.values[j]},
                        {"sd", fit.uncertainty.sds[j]},
                        {"first_guess", value.first_guess},
                        {"on_bound", static_cast<bool>(fit.on_bound[j])}};
    if (value.log) report["logs"][*value.log]["values"][name_of_value(j)] = entry;
    if (value.named && value.log.value_or(0) == 0) report["parameters"][name_of_value(j)] = entry;
  }
  report["indistinguishable"] = FitJson::array();
  for (const auto& set : fit.uncertainty.unidentifiable_sets) {
    std::vector<std::string> names(set.size());
    std::ranges::transform(set, names.begin(), name_of_value);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    if (task.free()[set.front()].named) report["indistinguishable"].push_back(names);
  }
}

}  // namespace

std::vector<TwinEdit> fitted_edits(const estimation::FitTask& task,
                                   const estimation::Calibration& fit) {
  std::vector<TwinEdit> edits;
  for (std::size_t j = 0; j < fit.values.size(); ++j) {
    const estimation::FreeValue& value = task.free()[j];
    if (!value.named || value.log.value_or(0) != 0) continue;
    const Variable& variable = task.model().variable(value.variable);
    edits.push_back({variable.role == Role::state ? "states" : "parameters", variable.name, "value",
                     fit.values[j], doubt_in_words(fit, j)});
  }
  return edits;
}

std::vector<TwinEdit> tuned_edits(const estimation::TunedNoise& tuned) {
  std::vector<TwinEdit> edits;
  edits.reserve(tuned.noises.size() + tuned.drifts.size());
  for (const auto& [name, value] : tuned.noises) edits.push_back({"sensors", name, "noise", value});
  for (const auto& [name, value] : tuned.drifts) edits.push_back({"states", name, "drift", value});
  return edits;
}

std::string fit_summary(const FitFindings& findings) {
  const estimation::FitTask& task = findings.task;
  std::size_t readings = 0;
  for (const std::size_t sensor : task.fused()) readings += findings.fit.sensors[sensor].readings;
  std::string text = fmt::format("Fitted to {} readings", readings);
  if (task.holdout() > 0) {
    text += fmt::format(", with the last {:g}% of {} log held out", 100 * task.holdout(),
                        task.logs().size() > 1 ? "each" : "the");
  }
  text += ":\n" + lined_up(value_rows(task, findings.fit));
  text += lined_up(sensor_rows(findings));
  TextRows drifts{{"state", "drift"}};
  for (const auto& [name, drift] : findings.tuned.drifts) {
    drifts.emplace_back(std::vector{name, figure_or_dash(drift, 3)});
  }
  if (drifts.size() > 1) text += lined_up(drifts);
  return text + "\n";
}

std::string fit_json(const FitFindings& findings) {
  FitJson report{{"parameters", FitJson::object()}, {"sensors", FitJson::object()}};
  for (std::size_t s = 0; s < findings.nis.size(); ++s) {
    const estimation::SignalSettings& signal = findings.tuned.settings.signals[s];
    if (signal.kind != SampleKind::sensor) continue;
    const estimation::SensorErrors& errors = findings.fit.sensors[s];
    report["sensors"][signal.name] = {{"readings", errors.readings},
                                      {"rmse_before", errors.before},
                                      {"rmse", errors.after},
                                      {"rmse_holdout", errors.held_out},
                                      {"noise", signal.fuse ? signal.noise : kNoValue},
                                      {"nis", findings.nis[s]},
                                      {"nis_holdout", findings.held_out_nis[s]}};
  }
  report["drift"] = FitJson::object();
  for (const auto& [name, drift] : findings.tuned.drifts) report["drift"][name] = drift;
  for (const estimation::FitLog& log : findings.task.logs()) {
    report["logs"].push_back({{"name", log.path}, {"values", FitJson::object()}});
  }
  add_fitted_values(findings.task, findings.fit, report);
  report["warnings"] = findings.warnings;
  return report.dump(2, ' ', false, FitJson::error_handler_t::replace) + "\n";
}

}  // namespace twind::service
