#include <memory>
#include <optional>

#include <fmt/core.h>
#include <unistd.h>

#include "service/charts/estimate_chart.hpp"
#include "service/offline/log_alarms.hpp"
#include "service/offline/log_diagnoses.hpp"
#include "service/offline/smoothing.hpp"
#include "service/reports/estimate_report.hpp"
#include "service/reports/table.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/commands/log_run.hpp"
#include "tools/cli/logging.hpp"

namespace twind::tools {
namespace {

struct EstimateOptions {
  std::string twin;
  std::string log;
  std::string id;
  bool smooth = false;
  bool innovations = false;
  std::optional<std::string> report;
  std::optional<std::string> plot;
};

int estimate(const EstimateOptions& options) {
  const LogRun run = read_log_run(options.twin, options.log, options.id);
  const service::TwinSpec& spec = *run.spec;
  const service::History& history = *run.history;

  // Both files are made first, so that a wrong path shows before the work and not after it.
  std::optional<ingest::OutputFile> report, plot;
  if (options.report) report.emplace(*options.report);
  if (options.plot) plot.emplace(*options.plot);
  std::optional<service::EstimateChart> chart;
  if (plot) chart.emplace(spec, history, options.smooth);

  std::optional<service::Smoothing> smoothing;
  if (options.smooth) {
    Progress progress("Smoothing");
    smoothing.emplace(spec, history, [&](double share) { progress.update(share); });
  }
  service::Table table(spec, history, "-", options.innovations);
  service::Scores scores(spec);
  PassProgress progress(history);
  std::vector<service::Observer*> observers{&table, &scores};
  // Rows that scroll by are progress enough, and the line would tear them.
  const bool shows_progress = isatty(STDOUT_FILENO) == 0;
  service::LogAlarms alarms(spec, history, [&](Time time) {
    if (shows_progress) progress.reach(time);
  });
  service::LogDiagnoses diagnoses(history);
  if (smoothing) observers.push_back(&*smoothing);
  if (report || plot) observers.insert(observers.end(), {&alarms, &diagnoses});
  if (chart) observers.push_back(&*chart);
  if (shows_progress) observers.push_back(&progress);
  const service::PassResult result = service::run_pass(spec, history, observers);

  if (report || plot) tell_remarks({}, alarms.warnings());
  tell_remarks({}, diagnoses.warnings());
  if (result.events.size() >= service::kMostLogEvents) {
    tell_warning(
        fmt::format("only the first {} events are kept; split the log", service::kMostLogEvents));
  }
  if (report) report->write_and_flush(service::report_text(spec, history, result, scores));
  if (plot) plot->write_and_flush(plot::to_svg(chart->figure()));
  return 0;
}

}  // namespace

Command estimate_command() {
  const auto options = std::make_shared<EstimateOptions>();
  return {
      .name = "estimate",
      .summary = "Run a twin over a log, and print its estimates as CSV",
      .example = "twind estimate motor.toml run.csv --report run.json --plot run.svg > out.csv",
      .flags =
          {
              {"TWIN", &options->twin, "A twin file", true},
              {"LOG", &options->log, "A CSV file or a recording (.jsonl); - is standard input",
               true},
              {"--id ID", &options->id, "Only this asset of a fleet"},
              {"--smooth", &options->smooth, "Let each row use later readings too"},
              {"--innovations", &options->innovations,
               "Add each sensor's residual and z, from before its update"},
              {"--report FILE", &options->report,
               "Write final states, events, counts and scores as JSON"},
              {"--plot FILE", &options->plot, "Draw sensors and twin as SVG"},
          },
      .run = [options] { return estimate(*options); },
  };
}

}  // namespace twind::tools
