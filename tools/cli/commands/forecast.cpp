#include <future>
#include <memory>
#include <optional>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "ingest/logs/output_file.hpp"
#include "service/charts/fan_chart.hpp"
#include "service/forecast/inquiry.hpp"
#include "service/requests/requests.hpp"
#include "sim_core/base/text.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/commands/log_run.hpp"

namespace twind::tools {
namespace {

constexpr Duration kProgressPeriod = std::chrono::milliseconds(20);

struct ForecastOptions {
  std::string twin;
  std::string log;
  std::string request;
  std::string id;
  std::optional<std::string> plot;
};

/// Of a file that is too long, enough to be refused.
std::string read_request(ingest::InputFile& file) {
  std::string text;
  while (text.size() <= service::kLongestRequestFile) {
    const auto line = file.read_line();
    if (!line) break;
    text.append(text.empty() ? "" : "\n").append(*line);
  }
  return text;
}

/// Names the request's file in any error.
auto blaming(const ingest::InputFile& file, const auto& step) {
  try {
    return step();
  } catch (const InputError& error) {
    throw InputError({file.name()}, error.what());
  }
}

service::Forecast await_answer(service::Inquiry inquiry) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + inquiry.question().deadline.value_or(kLongestDuration);
  Progress progress(inquiry.question().advice ? "Searching" : "Forecasting");
  std::atomic<bool> cancelled = false;
  auto result = std::async(std::launch::async, [&] { return inquiry.run(cancelled); });
  while (result.wait_for(kProgressPeriod) == std::future_status::timeout) {
    progress.update();
    cancelled = Clock::now() > deadline;
  }
  if (Clock::now() > deadline) throw InputError(std::string(service::kTooLate));
  service::Forecast forecast = result.get();
  if (!forecast.error.empty()) throw InputError(forecast.error);
  return forecast;
}

int ask(const ForecastOptions& options, service::Verb verb) {
  if (options.log == "-" && options.request == "-") {
    throw InputError("LOG and REQUEST cannot both be standard input; put one in a file");
  }
  ingest::InputFile file(options.request);
  const std::string text = read_request(file);
  const service::Json request =
      blaming(file, [&] { return service::parse_request(text, service::kLongestRequestFile); });
  const LogRun run = read_log_run(options.twin, options.log, options.id);
  const service::History& history = *run.history;
  const std::string& id = history.twins.front().id;
  if (history.twins.size() > 1) {
    throw InputError({history.name}, fmt::format("it has {} assets; pick one, as with --id {}",
                                                 history.twins.size(), in_quotes(id)));
  }
  const service::Question question = blaming(
      file, [&] { return service::read_question(request, *run.spec, id, history.last, {}, verb); });

  PassProgress progress(history);
  std::vector<service::Observer*> observers{&progress};
  std::optional<ingest::OutputFile> plot;
  std::optional<service::FanChart> chart;
  if (options.plot) {
    plot.emplace(*options.plot);
    observers.push_back(&chart.emplace(*run.spec, history, question));
  }
  const service::PassResult result = service::run_pass(*run.spec, history, observers);
  service::BulletinReplay bulletins(*run.spec, history, id);
  const service::Forecast future = blaming(file, [&] {
    return await_answer({question, *run.spec, *result.endings.front().state, bulletins.at(kNever)});
  });
  tell_remarks({}, future.warnings);
  if (plot && chart) plot->write_and_flush(plot::to_svg(chart->complete(future)));
  ingest::OutputFile("-").write_and_flush(future.reply + '\n');
  return 0;
}

Command asking(Command command, service::Verb verb, const char* request_help) {
  const auto options = std::make_shared<ForecastOptions>();
  command.flags = {
      {"TWIN", &options->twin, "A twin file", true},
      {"LOG", &options->log, "A CSV file or a recording (.jsonl); - is standard input", true},
      {"REQUEST", &options->request, request_help, true},
      {"--id ID", &options->id, "Which asset of a fleet"},
      {"--plot FILE", &options->plot, "Draw the recent past and the fan as SVG"},
  };
  command.run = [options, verb] { return ask(*options, verb); };
  return command;
}

}  // namespace

Command forecast_command() {
  return asking({.name = "forecast",
                 .summary = "Run a twin over a log, and ask what happens next",
                 .example = "twind forecast motor.toml run.csv request.json --plot fan.svg",
                 .flags = {},
                 .run = {}},
                service::Verb::forecast,
                R"(A JSON file such as {"horizon": "60s"}; - is standard input)");
}

Command advise_command() {
  return asking({.name = "advise",
                 .summary = "Run a twin over a log, and search for the best plan from there",
                 .example = "twind advise house.toml week.csv heating.json --plot plan.svg",
                 .flags = {},
                 .run = {}},
                service::Verb::advise,
                "A JSON file with choose, require and minimize; - is standard input");
}

}  // namespace twind::tools
