#include <algorithm>
#include <memory>
#include <optional>

#include <fmt/core.h>

#include "estimation/filter/filter_blueprint.hpp"
#include "ingest/logs/output_file.hpp"
#include "service/charts/fit_chart.hpp"
#include "service/files/toml_file.hpp"
#include "service/files/twin_file.hpp"
#include "service/reports/fit_report.hpp"
#include "service/reports/scores.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/commands/log_run.hpp"
#include "tools/cli/logging.hpp"

namespace twind::tools {
namespace {

using estimation::FitTask;
using service::TwinSpec;

struct FitOptions {
  std::string twin;
  std::vector<std::string> logs, free, per_log;
  double holdout = 0;
  std::string id;
  std::optional<std::string> report, plot;
};

/// Scores the training part and the held-out part of any number of logs.
struct SplitScores final : service::Observer {
  explicit SplitScores(const TwinSpec& spec) : training(spec), held_out(spec) {}

  void see(const service::Row& row) override { (row.time <= until ? training : held_out).see(row); }

  service::Scores training, held_out;
  Time until{};
};

void require_fittable(const TwinSpec& spec) {
  const estimation::FilterDesign& design = service::filter_of(
      spec, "a production line cannot be fitted; give the twin of a model of equations");
  if (design.fused.empty()) {
    throw InputError({spec.file},
                     "there is no fused sensor to fit to; add one with a `noise` under [sensors], "
                     "or remove fuse = false");
  }
}

std::unique_ptr<service::History> read_fit_log(const FitOptions& options, const TwinSpec& spec,
                                               const std::string& path) {
  Progress reading("Reading");
  ingest::InputFile file(path, [&](double share) { reading.update(share); });
  if (ingest::is_recording(file))
    service::load_twin(options.twin, service::TwinUse::broker);  // It must name its topics.
  auto history = service::read_history(spec, std::move(file), options.id);
  reading.wipe();
  tell_remarks(history->notes, history->warnings);
  return history;
}

using Histories = std::vector<std::unique_ptr<service::History>>;

FitTask read_fit_task(const FitOptions& options, const TwinSpec& spec, Histories& histories) {
  const estimation::FilterSettings& settings = service::filter_of(spec).settings;
  const auto names = estimation::read_free_names(settings, "--free", options.free);
  const auto per_log = estimation::read_free_names(settings, "--per-log", options.per_log);
  std::vector<estimation::FitLog> logs;
  std::size_t room = estimation::kMostFitSamples;
  for (const std::string& path : options.logs) {
    const service::History& history = *histories.emplace_back(read_fit_log(options, spec, path));
    logs.push_back({history.segment(room), history.name});
    room -= std::min(room, logs.back().samples.size());
  }
  return {settings, std::move(logs), names, per_log, options.holdout};
}

/// The asset of one log, with the fitted values.
Asset fitted_asset(const FitTask& task, const estimation::Calibration& fit, std::size_t log) {
  Asset asset = task.logs()[log].asset;
  for (const auto& [variable, value] : task.given(log, fit.values)) {
    asset.parameters[task.model().variable(variable).name] = value;
  }
  return asset;
}

std::vector<LogSegment> training_parts(const FitTask& task, const estimation::Calibration& fit) {
  std::vector<LogSegment> parts;
  for (const estimation::FitLog& log : task.logs()) {
    const auto samples = std::span(log.samples).first(log.training);
    parts.push_back({fitted_asset(task, fit, parts.size()), {samples.begin(), samples.end()}});
  }
  return parts;
}

/// Runs the tuned filter over the whole logs, whose assets take on the fitted values.
void score_tuned_twin(TwinSpec spec, const Histories& histories, service::FitFindings& findings) {
  spec.blueprint = estimation::make_filter_blueprint(
      std::make_shared<estimation::FilterDesign>(findings.tuned.settings));
  SplitScores scores(spec);
  for (std::size_t k = 0; k < histories.size(); ++k) {
    service::History& history = *histories[k];
    history.twins.front() = fitted_asset(findings.task, findings.fit, k);
    scores.until = findings.task.logs()[k].until;
    PassProgress progress(history);
    service::run_pass(spec, history, {&scores, &progress});
  }
  for (std::size_t signal = 0; signal < spec.sources.size(); ++signal) {
    findings.nis.push_back(scores.training.nis(signal));
    findings.held_out_nis.push_back(scores.held_out.nis(signal));
  }
}

int fit(const FitOptions& options) {
  if (options.holdout < 0 || options.holdout >= 1) {
    throw InputError({"--holdout"}, fmt::format("{} is not a share of a log; give a number from 0 "
                                                "to below 1, such as 0.5",
                                                options.holdout));
  }
  const std::string twin_text = service::read_toml_text(options.twin);
  const auto spec = service::parse_twin(twin_text, options.twin, service::TwinUse::csv);
  require_fittable(*spec);
  Histories histories;
  const FitTask task = read_fit_task(options, *spec, histories);
  tell_remarks(spec->notes, spec->warnings);
  // Both files are made first, so that a wrong path shows before the work and not after it.
  std::optional<ingest::OutputFile> report, plot;
  if (options.report) report.emplace(*options.report);
  if (options.plot) plot.emplace(*options.plot);

  Progress fitting("Fitting");
  const estimation::Calibration fitted = estimation::calibrate(task, [&] { fitting.update(); });
  fitting.wipe();
  Progress tuning("Tuning noise");
  const estimation::TunedNoise tuned = estimation::tune_noise(
      task.settings(), training_parts(task, fitted), [&](double share) { tuning.update(share); });
  tuning.wipe();

  std::vector<service::TwinEdit> edits = service::fitted_edits(task, fitted);
  std::ranges::copy(service::tuned_edits(tuned), std::back_inserter(edits));
  service::FitFindings findings{task, fitted, tuned, {}, {}, fitted.warnings};
  std::ranges::copy(tuned.warnings, std::back_inserter(findings.warnings));
  std::ranges::move(service::overridden_edits(task.logs()[0].asset, edits),
                    std::back_inserter(findings.warnings));
  score_tuned_twin(*spec, histories, findings);

  if (report) report->write_and_flush(service::fit_json(findings));
  if (plot)
    plot->write_and_flush(
        plot::to_svg(service::fit_chart(task, fitted, histories[0]->plain_seconds)));
  ingest::OutputFile("-").write_and_flush(service::rewrite_twin(twin_text, options.twin, edits));
  tell(service::fit_summary(findings));
  tell_remarks({}, findings.warnings);
  return 0;
}

}  // namespace

Command fit_command() {
  const auto options = std::make_shared<FitOptions>();
  return {
      .name = "fit",
      .summary = "Fit a twin's parameters and noise to logs, and print the tuned twin file",
      .example =
          "twind fit motor.toml run.csv --free J,b --holdout 0.5 --plot fit.svg > tuned.toml",
      .flags =
          {
              {"TWIN", &options->twin, "A twin file, whose values are the first guess", true},
              {"LOG", &options->logs, "CSV files or recordings (.jsonl); - is standard input",
               true},
              {"--free A,B", &options->free, "The parameters and starting states to fit", true},
              {"--per-log A,B", &options->per_log, "Parameters to fit to each log apart"},
              {"--holdout F", &options->holdout,
               "The share at the end of each log that is only scored"},
              {"--id ID", &options->id, "Which asset of a fleet"},
              {"--report FILE", &options->report, "Write values, uncertainties and errors as JSON"},
              {"--plot FILE", &options->plot, "Draw the fit and its residuals as SVG"},
          },
      .run = [options] { return fit(*options); },
  };
}

}  // namespace twind::tools
