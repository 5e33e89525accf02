#include "service/reports/fit_report.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "service/reports/fit_edits.hpp"
#include "sim_core/base/text.hpp"
#include "sim_core/dynamics/model.hpp"

namespace twind::service {
namespace {

using FitJson = nlohmann::ordered_json;
using TextRows = std::vector<std::vector<std::string>>;

// An honest sd covers 95%, but slow errors give few independent trials.
constexpr double kLeastCoverage = 0.8;

std::string figure_or_dash(double value, int digits) {
  return std::isfinite(value) ? fmt::format("{:.{}g}", value, digits) : "-";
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

const Variable& variable_of(const estimation::FitTask& task, std::size_t free) {
  return task.model().variable(task.free()[free].variable);
}

double whiteness_of(const estimation::Fit& fit, std::size_t signal) {
  return fit.adequacy.whiteness.empty() ? kNoValue : fit.adequacy.whiteness[signal];
}

double noise_of(const estimation::SignalSettings& signal) {
  return signal.fuse && signal.noise > 0 ? signal.noise : kNoValue;
}

/// As the printed twin has them, by name.
std::vector<std::pair<std::string, double>> drifts_of(const FitFindings& findings) {
  std::vector<std::pair<std::string, double>> drifts;
  for (const estimation::Hyperparameter& size : findings.fit.sizes) {
    if (size.variables.empty()) continue;
    if (const auto drift = findings.tuned.tuning_of(size.variables.front()).drift)
      drifts.emplace_back(size.name, *drift);
  }
  const Model& model = findings.task.model();
  for (const estimation::Tuning& tuning : findings.tuned.tunings) {
    if (tuning.drift != 0 || tuning.variable < model.first_state()) continue;
    drifts.emplace_back(model.variable(tuning.variable).name, 0);
  }
  return drifts;
}

TextRows value_rows(const estimation::FitTask& task, const estimation::Fit& fit) {
  TextRows rows{{"value", "first guess", "fitted", "sd", "unit"}};
  for (std::size_t j = 0; j < fit.values.size(); ++j) {
    rows.push_back({task.label(j), figure_or_dash(task.free()[j].first_guess, 6),
                    figure_or_dash(fit.values[j], 6),
                    doubt_in_words(fit.uncertainty.sds[j], fit.on_bound[j]),
                    variable_of(task, j).unit});
  }
  for (const estimation::Prior& prior : fit.priors) {
    if (!prior.pooled) continue;
    const Variable& variable = variable_of(task, prior.free);
    rows.push_back({variable.name + " of the next asset", "", figure_or_dash(prior.value, 6),
                    doubt_in_words(prior.sd, false), variable.unit});
  }
  return rows;
}

std::string sensor_tables(const FitFindings& findings) {
  TextRows alone{{"the model alone", "RMSE before", "after", "held out", "unit"}};
  TextRows twin{
      {"the twin", "noise", "bias", "nis", "held out", "whiteness", "refused", "within 2 sd"}};
  const auto percent = [](double share) {
    return std::isnan(share) ? "" : fmt::format("{:.3g}%", 100 * share);
  };
  for (std::size_t s = 0; s < findings.tuned.signals.size(); ++s) {
    const estimation::SignalSettings& signal = findings.tuned.signals[s];
    if (signal.kind != SampleKind::sensor) continue;
    const estimation::SensorErrors& errors = findings.fit.sensors[s];
    const std::string name = signal.name + (signal.fuse ? "" : " (reference)");
    alone.push_back({name, figure_or_dash(errors.before, 4), figure_or_dash(errors.after, 4),
                     figure_or_dash(errors.held_out, 4),
                     findings.task.model().variable(signal.variable).unit});
    std::string bias = signal.bias ? figure_or_dash(signal.bias->sd, 3) : "";
    if (signal.bias && signal.bias->over) bias += " over " + describe(*signal.bias->over);
    twin.push_back({name, figure_or_dash(noise_of(signal), 3), bias,
                    figure_or_dash(findings.training.nis(s), 3),
                    figure_or_dash(findings.held_out.nis(s), 3),
                    figure_or_dash(whiteness_of(findings.fit, s), 2),
                    percent(signal.fuse ? findings.training.refused(s) : kNoValue),
                    percent(findings.training.coverage(s))});
  }
  return lined_up(alone) + lined_up(twin);
}

FitJson sensor_json(const FitFindings& findings, std::size_t s) {
  const estimation::SignalSettings& signal = findings.tuned.signals[s];
  const estimation::SensorErrors& errors = findings.fit.sensors[s];
  FitJson bias;
  if (signal.bias) {
    bias = {{"sd", signal.bias->sd},
            {"over", signal.bias->over ? to_seconds(*signal.bias->over) : kNoValue}};
  }
  return {{"readings", errors.readings},
          {"rmse_before", errors.before},
          {"rmse", errors.after},
          {"rmse_holdout", errors.held_out},
          {"noise", noise_of(signal)},
          {"bias", bias},
          {"nis", findings.training.nis(s)},
          {"nis_holdout", findings.held_out.nis(s)},
          {"whiteness", whiteness_of(findings.fit, s)},
          {"refused", findings.training.refused(s)},
          {"coverage", findings.training.coverage(s)}};
}

void add_fitted_values(const estimation::FitTask& task, const estimation::Fit& fit,
                       FitJson& report) {
  const auto name_of_value = [&](std::size_t j) { return variable_of(task, j).name; };
  const auto entry = [&](std::size_t j, double value, double sd, bool on_bound) {
    return FitJson{{"value", value},
                   {"sd", sd},
                   {"first_guess", task.free()[j].first_guess},
                   {"on_bound", on_bound}};
  };
  for (const auto& [j, value, sd, pooled] : fit.priors) {
    report["parameters"][name_of_value(j)] = entry(j, value, sd, !pooled && fit.on_bound[j]);
  }
  for (std::size_t j = 0; j < fit.values.size(); ++j) {
    if (const std::optional<std::size_t>& log = task.free()[j].log) {
      report["logs"][*log]["values"][name_of_value(j)] =
          entry(j, fit.values[j], fit.uncertainty.sds[j], fit.on_bound[j]);
    }
  }
  report["indistinguishable"] = FitJson::array();
  for (const auto& set : fit.uncertainty.unidentifiable_sets) {
    std::vector<std::string> names(set.size());
    std::ranges::transform(set, names.begin(), name_of_value);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    if (task.free()[set.front()].named) report["indistinguishable"].push_back(names);
  }
}

std::string_view method_of(const estimation::Fit& fit) {
  return estimation::kFitMethodWords.at(static_cast<std::size_t>(fit.method));
}

}  // namespace

std::vector<std::string> reference_warnings(const FitFindings& findings) {
  std::vector<std::string> warnings;
  for (std::size_t s = 0; s < findings.tuned.signals.size(); ++s) {
    const double coverage = findings.training.coverage(s);
    if (!(coverage < kLeastCoverage)) continue;
    const estimation::SignalSettings& signal = findings.tuned.signals[s];
    warnings.push_back(
        fmt::format("only {:.0f}% of the reference {} is within 2 sd of the twin, so its sd of {} "
                    "is too small; "
                    "give a fused sensor a `bias`, or mend the model",
                    100 * coverage, in_quotes(signal.name),
                    in_quotes(findings.task.model().variable(signal.variable).name)));
  }
  return warnings;
}

std::string fit_summary(const FitFindings& findings) {
  const estimation::FitTask& task = findings.task;
  const estimation::Fit& fit = findings.fit;
  std::size_t readings = 0;
  for (const std::size_t sensor : task.fused()) readings += fit.sensors[sensor].readings;
  std::string text = fmt::format("Fitted to {} readings by {}", readings, method_of(fit));
  if (task.holdout() > 0) {
    text += fmt::format(", with the last {:g}% of {} log held out", 100 * task.holdout(),
                        task.logs().size() > 1 ? "each" : "the");
  }
  text += fit.reason.empty() ? ".\n" : ".\nThat is because " + fit.reason + ".\n";
  std::size_t spikes = 0;
  for (const estimation::FitLog& log : task.logs()) spikes += log.spikes;
  if (spikes > 0) text += fmt::format("Samples left out as spikes: {}.\n", spikes);
  text += lined_up(value_rows(task, fit)) + sensor_tables(findings);
  TextRows drifts{{"variable", "drift"}};
  for (const auto& [name, drift] : drifts_of(findings)) {
    drifts.emplace_back(std::vector{name, figure_or_dash(drift, 3)});
  }
  if (drifts.size() > 1) text += lined_up(drifts);
  if (std::isfinite(fit.adequacy.aic)) {
    text += fmt::format("\n  log-likelihood {:.1f}, AIC {:.1f}\n", fit.adequacy.log_likelihood,
                        fit.adequacy.aic);
  }
  return text + "\n";
}

std::string fit_json(const FitFindings& findings) {
  const estimation::Fit& fit = findings.fit;
  FitJson report{{"method", method_of(fit)},
                 {"reason", fit.reason.empty() ? FitJson() : FitJson(fit.reason)},
                 {"log_likelihood", fit.adequacy.log_likelihood},
                 {"aic", fit.adequacy.aic},
                 {"parameters", FitJson::object()},
                 {"sensors", FitJson::object()},
                 {"drift", FitJson::object()}};
  for (std::size_t s = 0; s < findings.tuned.signals.size(); ++s) {
    const estimation::SignalSettings& signal = findings.tuned.signals[s];
    if (signal.kind == SampleKind::sensor)
      report["sensors"][signal.name] = sensor_json(findings, s);
  }
  for (const auto& [name, drift] : drifts_of(findings)) report["drift"][name] = drift;
  for (const estimation::FitLog& log : findings.task.logs()) {
    report["logs"].push_back({{"name", log.path}, {"values", FitJson::object()}});
  }
  add_fitted_values(findings.task, fit, report);
  report["warnings"] = findings.warnings;
  return report.dump(2, ' ', false, FitJson::error_handler_t::replace) + "\n";
}

}  // namespace twind::service
