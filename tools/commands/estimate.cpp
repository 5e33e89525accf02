#include <memory>
#include <optional>

#include <fmt/core.h>
#include <unistd.h>

#include "ingest/logs/recording.hpp"
#include "service/files/twin_file.hpp"
#include "tools/commands/commands.hpp"
#include "tools/offline/chart.hpp"
#include "tools/offline/report.hpp"
#include "tools/offline/table.hpp"
#include "tools/progress.hpp"

namespace twind {
namespace {

struct EstimateOptions {
  std::string twin;
  std::string log;
  std::string id;
  std::optional<std::string> report;
  std::optional<std::string> plot;
};

void warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) fmt::print(stderr, "twind: warning: {}\n", warning);
}

class PassProgress final : public Observer {
 public:
  explicit PassProgress(const History& history) : history_(history) {}

  void see(const Row& row) override {
    if (++rows_ % kRowsPerUpdate != 0) return;
    const Duration whole = history_.last - history_.first + Duration(1);
    progress_.update(to_seconds(row.time - history_.first) / to_seconds(whole));
  }

  void finish(const PassResult& /*result*/) override { progress_.wipe(); }

 private:
  static constexpr std::uint64_t kRowsPerUpdate = 16;

  const History& history_;
  Progress progress_{"Estimating"};
  std::uint64_t rows_ = 0;
};

void write_results(const EstimateOptions& options, const TwinSpec& spec, const History& history) {
  // Both files are made first, so that a wrong path shows before the work and not after it.
  std::optional<OutputFile> report, plot;
  if (options.report) report.emplace(*options.report);
  if (options.plot) plot.emplace(*options.plot);
  std::optional<Chart> chart;
  if (plot) chart.emplace(spec, history);

  Table table(spec, history);
  Scores scores(spec);
  PassProgress progress(history);
  std::vector<Observer*> observers{&table, &scores};
  if (chart) observers.push_back(&*chart);
  // Rows that scroll by are progress enough, and the line would tear them.
  if (isatty(STDOUT_FILENO) == 0) observers.push_back(&progress);
  const PassResult result = run_pass(spec, history, observers);

  if (result.events.size() == kMostLogEvents) {
    warn({fmt::format("only the first {} events are kept; split the log", kMostLogEvents)});
  }
  if (report) {
    report->write(report_text(spec, history, result, scores));
    report->flush();
  }
  if (plot) {
    plot->write(plot::to_svg(chart->figure()));
    plot->flush();
  }
}

int estimate(const EstimateOptions& options) {
  Progress reading("Reading");
  InputFile log(options.log, [&](double share) { reading.update(share); });
  const auto spec = load_twin(options.twin, is_recording(log) ? TwinUse::broker : TwinUse::csv);
  for (const std::string& note : spec->notes) fmt::print(stderr, "twind: note: {}\n", note);
  warn(spec->warnings);
  const auto history = read_history(*spec, std::move(log), options.id);
  reading.wipe();
  warn(history->warnings);
  write_results(options, *spec, *history);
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
              {"--report FILE", &options->report,
               "Write final states, events, counts and scores as JSON"},
              {"--plot FILE", &options->plot, "Draw sensors and twin as SVG"},
          },
      .run = [options] { return estimate(*options); },
  };
}

}  // namespace twind
