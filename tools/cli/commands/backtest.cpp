#include <memory>
#include <optional>

#include <fmt/core.h>

#include "ingest/logs/output_file.hpp"
#include "service/charts/backtest_chart.hpp"
#include "service/reports/backtest_report.hpp"
#include "sim_core/base/text.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/commands/log_run.hpp"

namespace twind::tools {
namespace {

struct BacktestOptions {
  std::string twin;
  std::vector<std::string> logs;
  std::optional<Duration> horizon, every;
  std::string inputs = "measured", id;
  std::optional<std::string> watch, plot;
};

service::BacktestSpec backtest_spec(const BacktestOptions& options) {
  if (options.horizon == Duration()) throw InputError({"--horizon"}, "it is 0; look further ahead");
  if (options.every == Duration()) throw InputError({"--every"}, "it is 0; give a time above 0");
  if (options.inputs != "measured" && options.inputs != "ahead") {
    throw InputError({"--inputs"}, fmt::format("{} is not known; give measured or ahead",
                                               in_quotes(options.inputs)));
  }
  return {options.horizon.value_or(Duration()), options.every, options.inputs == "measured",
          options.watch};
}

int backtest(const BacktestOptions& options) {
  const service::BacktestSpec spec = backtest_spec(options);
  const auto twin = service::load_twin(options.twin, service::TwinUse::csv);
  tell_remarks(twin->notes, twin->warnings);
  std::vector<std::unique_ptr<service::History>> logs;
  logs.reserve(options.logs.size());
  for (const std::string& log : options.logs)
    logs.push_back(read_one_log(*twin, options.twin, log, options.id));
  std::optional<ingest::OutputFile> plot;
  if (options.plot) plot.emplace(*options.plot);

  Progress progress("Backtesting");
  const service::Backtest result =
      service::run_backtest(*twin, logs, spec, [&](double share) { progress.update(share); });
  progress.wipe();
  if (plot) plot->write_and_flush(plot::to_svg(service::backtest_chart(result, *twin->blueprint)));
  ingest::OutputFile("-").write_and_flush(service::backtest_json(result, *twin->blueprint));
  tell_remarks({}, service::backtest_warnings(result));
  return 0;
}

}  // namespace

Command backtest_command() {
  const auto options = std::make_shared<BacktestOptions>();
  return {
      .name = "backtest",
      .summary = "Forecast from many points in logs, and score that against what was then read",
      .example = "twind backtest room.toml january.csv --horizon 6h --plot backtest.svg",
      .flags =
          {
              {"TWIN", &options->twin, "A twin file", true},
              {"LOG", &options->logs, "CSV files or recordings (.jsonl); - is standard input",
               true},
              {"--horizon D", &options->horizon, "How far each forecast looks", true},
              {"--every D", &options->every, "The time between forecasts; by default there are 50"},
              {"--inputs HOW", &options->inputs,
               "measured gives forecasts the inputs that came; ahead, what a live twin assumes"},
              {"--watch CONDITION", &options->watch, "Also score the time until this is true"},
              {"--id ID", &options->id, "Only this asset of a fleet"},
              {"--plot FILE", &options->plot, "Draw the scores and the fans as SVG"},
          },
      .run = [options] { return backtest(*options); },
  };
}

}  // namespace twind::tools
