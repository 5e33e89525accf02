#include <algorithm>
#include <memory>
#include <optional>

#include <fmt/core.h>

#include "estimation/filter/filter_design.hpp"
#include "ingest/logs/output_file.hpp"
#include "service/charts/fit_chart.hpp"
#include "service/files/toml/toml_file.hpp"
#include "service/files/twin_file.hpp"
#include "service/reports/fit_edits.hpp"
#include "service/reports/fit_report.hpp"
#include "sim_core/base/text.hpp"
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
  std::string method = "auto";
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
    throw InputError(
        {spec.file},
        "there is no fused sensor to fit to; add one under [sensors], or remove fuse = false");
  }
}

using Histories = std::vector<std::unique_ptr<service::History>>;

FitTask read_fit_task(const FitOptions& options, const TwinSpec& spec, Histories& histories) {
  const estimation::FilterSettings& settings = service::filter_of(spec).settings;
  const auto names = estimation::read_free_names(settings, "--free", options.free);
  const auto per_log = estimation::read_free_names(settings, "--per-log", options.per_log);
  std::vector<estimation::FitLog> logs;
  std::size_t room = estimation::kMostFitSamples;
  for (const std::string& path : options.logs) {
    const service::History& history =
        *histories.emplace_back(read_one_log(spec, options.twin, path, options.id));
    logs.push_back({history.segment(room), history.name});
    room -= std::min(room, logs.back().samples.size());
  }
  return {settings, std::move(logs), names, per_log, options.holdout};
}

estimation::FitMethod read_method(const std::string& word) {
  const auto& words = estimation::kFitMethodWords;
  const auto* found = std::ranges::find(words, word);
  if (found != words.end()) return static_cast<estimation::FitMethod>(found - words.begin());
  throw InputError({"--method"}, fmt::format("{} is no method; give auto, likelihood or simulation",
                                             in_quotes(word)));
}

/// Runs the printed twin over the whole logs, whose assets take on the values that were named.
void score_tuned_twin(const TwinSpec& tuned, const FitTask& task, const estimation::Fit& fitted,
                      const Histories& histories, SplitScores& scores) {
  for (std::size_t k = 0; k < histories.size(); ++k) {
    service::History& history = *histories[k];
    for (std::size_t j = 0; j < fitted.values.size(); ++j) {
      const estimation::FreeValue& value = task.free()[j];
      if (!value.named || value.log.value_or(k) != k) continue;
      history.twins.front().parameters[task.model().variable(value.variable).name] =
          fitted.values[j];
    }
    scores.until = task.logs()[k].until;
    PassProgress progress(history);
    service::run_pass(tuned, history, {&scores, &progress});
  }
}

/// Its paths stay as they were written, so it may not load from the file that it goes to.
void print_twin(const std::string& text, const std::string& original) {
  ingest::OutputFile("-").write_and_flush(text);
  std::error_code none;
  const std::filesystem::path output = std::filesystem::canonical("/dev/stdout", none);
  try {
    if (is_regular_file(output, none)) service::parse_twin(text, output, service::TwinUse::csv);
  } catch (const InputError&) {
    tell_warning(
        fmt::format("the printed twin has relative paths, so keep it beside {}", original));
  }
}

int fit(const FitOptions& options) {
  if (options.holdout < 0 || options.holdout >= 1) {
    throw InputError({"--holdout"}, fmt::format("{} is not a share of a log; give a number from 0 "
                                                "to below 1, such as 0.5",
                                                options.holdout));
  }
  if (options.free.empty() && options.per_log.empty()) {
    throw InputError(
        "there is nothing to fit; name parameters with --free, as in --free J,b, or with "
        "--per-log");
  }
  const estimation::FitMethod method = read_method(options.method);
  const std::string twin_text = service::read_toml_text(options.twin);
  const auto spec = service::parse_twin(twin_text, options.twin, service::TwinUse::csv);
  require_fittable(*spec);
  Histories histories;
  FitTask as_read = read_fit_task(options, *spec, histories);
  tell_remarks(spec->notes, spec->warnings);
  // Both files are made first, so that a wrong path shows before the work and not after it.
  std::optional<ingest::OutputFile> report, plot;
  if (options.report) report.emplace(*options.report);
  if (options.plot) plot.emplace(*options.plot);

  Progress fitting("Fitting");
  const FitTask task =
      estimation::without_wild_inputs(std::move(as_read), [&] { fitting.update(); });
  const estimation::Fit fitted = estimation::fit(task, method, [&] { fitting.update(); });
  fitting.wipe();

  const std::vector<service::TwinEdit> edits = service::fit_edits(task, fitted);
  const std::string tuned_text = service::rewrite_twin(twin_text, edits);
  const auto tuned = service::parse_twin(tuned_text, options.twin, service::TwinUse::csv);
  SplitScores scores(*tuned);
  service::FitFindings findings{
      task,           fitted, service::filter_of(*tuned).settings, scores.training, scores.held_out,
      fitted.warnings};
  std::ranges::move(service::overridden_edits(task.logs()[0].asset, edits),
                    std::back_inserter(findings.warnings));
  score_tuned_twin(*tuned, task, fitted, histories, scores);
  std::ranges::move(service::reference_warnings(findings), std::back_inserter(findings.warnings));

  if (report) report->write_and_flush(service::fit_json(findings));
  if (plot)
    plot->write_and_flush(
        plot::to_svg(service::fit_chart(task, fitted, histories[0]->plain_seconds)));
  print_twin(tuned_text, options.twin);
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
              {"--free A,B", &options->free, "The parameters and starting states to fit"},
              {"--per-log A,B", &options->per_log, "Parameters to fit to each log apart"},
              {"--method M", &options->method,
               "auto, likelihood (of the filter) or simulation (of the model alone)"},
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
