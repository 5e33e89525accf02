#include <algorithm>
#include <map>
#include <memory>
#include <stdexcept>

#include <fmt/format.h>
#include <unistd.h>

#include "estimation/filter/filter_design.hpp"
#include "ingest/logs/csv_writer.hpp"
#include "ingest/logs/output_file.hpp"
#include "service/files/models/line_file.hpp"
#include "service/files/models/model_file.hpp"
#include "service/files/twin_file.hpp"
#include "service/offline/scenario.hpp"
#include "service/offline/step_warning.hpp"
#include "service/plot/figure.hpp"
#include "sim_core/base/text.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/logging.hpp"
#include "tools/cli/progress.hpp"
#include "tools/cli/simulate/line_simulation.hpp"
#include "tools/cli/simulate/scenario_flags.hpp"

namespace twind::tools {
namespace {

struct SimulateOptions {
  std::string model;
  std::string id;
  Duration until{};
  Duration every{};
  std::vector<std::string> settings;
  std::optional<std::string> inputs;
  std::optional<std::string> plot;
  std::optional<std::string> messages;
  std::string solver = "auto";
  std::optional<Duration> step;
  std::uint64_t seed = 0;
};

constexpr std::int64_t kMostFixedSteps = 1'000'000'000;

/// Tells the first firings of each event, and then only the 100th, the 1000th and so on.
class EventTeller {
 public:
  void operator()(Duration time, const ModelEvent& event) {
    const std::int64_t count = ++counts_[&event];
    std::int64_t round = kAllTold;
    while (round < count) round *= 10;
    if (count > kAllTold && count != round) return;
    tell(fmt::format("twind: at t = {} s the event {} fires{}{}", exact_seconds(time),
                     in_quotes(event.name), event.stop ? ", and stops the simulation" : "",
                     count == round ? fmt::format(" for the {}th time; the next told is the {}th",
                                                  count, count * 10)
                                    : ""));
  }

 private:
  static constexpr std::int64_t kAllTold = 10;
  std::map<const ModelEvent*, std::int64_t> counts_;
};

void check_simulation(const SimulateOptions& options) {
  if (options.every == Duration::zero()) {
    throw InputError(fmt::format("--every must be longer than 0; {}", kDurationHelp));
  }
  if (options.until / options.every > kMostSimulatedRows) {
    throw InputError(fmt::format(
        "a row every {} for {} is past the limit of {} rows; raise --every or lower --until",
        describe(options.every), describe(options.until), kMostSimulatedRows));
  }
  if (options.step == Duration::zero()) {
    throw InputError(fmt::format("--step must be longer than 0; {}", kDurationHelp));
  }
  if (parse_method(options.solver) == Method::automatic) {
    if (options.step)
      tell_warning("the default solver chooses its own steps; --step is for euler and rk4");
  } else if (options.step > options.every) {
    tell_warning(fmt::format("a step ends at each row, so it is {} and not {}; raise --every",
                             describe(options.every), describe(*options.step)));
  } else if (options.step && options.until / *options.step > kMostFixedSteps) {
    throw InputError(fmt::format(
        "a step of {} for {} is past the limit of {} steps; raise --step or lower --until",
        describe(*options.step), describe(options.until), kMostFixedSteps));
  }
  if (options.plot == "-") throw InputError("--plot cannot share standard output; name a file");
}

/// A misspelt column, or a log that starts late, would otherwise pass for an input at rest.
void warn_of_unused_feed(const service::Scenario& scenario, const Place& file) {
  const Model& model = *scenario.model;
  const service::Feed& feed = scenario.feed;
  for (std::size_t index = model.first_input(); index < model.first_state(); ++index) {
    if (std::ranges::count(feed.variables, index) > 0 || scenario.settings.contains(index))
      continue;
    tell_warning(
        file.say(fmt::format("the input {} has no column, and stays at {}; add one, or use --set",
                             in_quotes(model.variable(index).name), model.variable(index).value)));
  }
  if (feed.changes.empty()) {
    tell_warning(file.say("no cell of an input holds a value"));
  } else if (const Duration first = feed.changes.front().time - feed.start;
             first > scenario.until) {
    tell_warning(
        file.say(fmt::format("the first row, at {} s, comes after --until; count its times from 0",
                             exact_seconds(first))));
  }
}

/// A twin's model runs with the twin's values, and takes its inputs where the twin finds them.
service::Scenario twin_scenario(const SimulateOptions& options) {
  const auto spec = service::load_twin(options.model, service::TwinUse::csv);
  const estimation::FilterSettings& settings =
      service::filter_of(*spec, "is the twin of a line; simulate the line's own file").settings;
  service::Scenario scenario{.model = settings.model, .zone = settings.zone};
  std::string id = options.id;
  if (options.inputs) scenario.feed = read_feed(*spec, *options.inputs, id);
  scenario.settings = settings_of(*spec, id);
  return scenario;
}

service::Scenario read_scenario(const SimulateOptions& options, bool is_twin) {
  service::Scenario scenario =
      is_twin ? twin_scenario(options)
              : service::Scenario{service::load_model(
                    options.model, {}, {}, fmt::format("{}", fmt::join(options.settings, " ")))};
  tell_remarks(scenario.model->notes(), scenario.model->warnings());
  scenario.until = options.until;
  scenario.every = options.every;
  scenario.method = parse_method(options.solver);
  scenario.step = std::min(options.step.value_or(options.every), options.every);
  for (const auto& [variable, value] : read_settings(*scenario.model, options.settings)) {
    scenario.settings[variable] = value;
  }
  if (options.inputs) {
    if (!is_twin) scenario.feed = read_feed(*scenario.model, *options.inputs);
    warn_of_unused_feed(scenario, {*options.inputs});
  }
  return scenario;
}

/// A panel for each column of a row, as far as plot::kMostPanels allows.
std::vector<plot::Series*> add_column_panels(const Model& model, plot::Figure& figure) {
  auto shown = model.variables().subspan(model.first_input());
  if (shown.size() > plot::kMostPanels) {
    figure.subtitle +=
        fmt::format(": the first {} of {} variables", plot::kMostPanels, shown.size());
    shown = shown.first(plot::kMostPanels);
  }
  std::vector<plot::Series*> series;
  for (const Variable& variable : shown) {
    const auto style = variable.role == Role::input ? plot::Style::steps : plot::Style::estimate;
    series.push_back(
        &figure.add_panel(variable.name, variable.unit, variable.wrap).add_series(style, ""));
  }
  return series;
}

int run_line(const line::Layout& layout, const SimulateOptions& options) {
  if (options.inputs || options.solver != "auto") {
    throw InputError("a line has no inputs and no solver; leave out --inputs and --solver");
  }
  if (options.messages == "-")
    throw InputError("--messages cannot share standard output; name a file");
  simulate_line(layout, {options.model, options.until, options.every, options.seed,
                         options.settings, options.messages, options.plot});
  return 0;
}

int run_simulate(const SimulateOptions& options) {
  check_simulation(options);
  const bool is_twin = service::is_twin_file(options.model);
  if (!is_twin && !options.id.empty()) throw InputError("--id is for a twin file; leave it out");
  if (const auto layout = is_twin ? std::nullopt : service::load_line(options.model))
    return run_line(*layout, options);
  if (options.messages) throw InputError("--messages is for a production line; leave it out");
  const service::Scenario scenario = read_scenario(options, is_twin);
  if (const auto warning = service::step_warning(scenario)) tell_warning(*warning);
  const Model& model = *scenario.model;
  // The file is made first, so that a wrong path shows before the work and not after it.
  std::optional<ingest::OutputFile> plot;
  if (options.plot) plot.emplace(*options.plot);
  plot::Figure figure(model.description().empty() ? options.model : model.description(),
                      "The model alone");
  const auto series = plot ? add_column_panels(model, figure) : std::vector<plot::Series*>();

  ingest::CsvWriter csv;
  csv.text("time");
  for (const std::string& name : model.names().subspan(model.first_input())) csv.text(name);
  csv.end_row();
  const auto print_row = [&](Duration time, std::span<const double> row) {
    csv.text(exact_seconds(time));
    for (const double value : row) csv.number(value);
    csv.end_row();
    for (std::size_t i = 0; i < series.size(); ++i) series[i]->add(Time(time), row[i]);
  };

  Progress progress("Simulating");
  const bool rows_are_visible = isatty(STDOUT_FILENO) == 1;
  const auto show_progress = [&](double share) {
    if (!rows_are_visible) progress.update(share);
  };

  // What led up to a failure is what explains it, so rows and plot are written either way.
  const auto failure =
      service::simulate(scenario, {print_row, show_progress, EventTeller(), tell_warning});
  csv.finish();
  if (plot) plot->write_and_flush(plot::to_svg(figure));
  if (failure) throw std::runtime_error(failure->message);
  return 0;
}

std::vector<Flag> simulate_flags(SimulateOptions& options) {
  return {
      {"MODEL", &options.model, "A bundled model's name, a model file, an FMU or a twin file",
       true},
      {"--until D", &options.until, "How long to simulate: 10s, 5min, 2h", true},
      {"--every D", &options.every, "The time between rows", true},
      {"--set NAME=VALUE", &options.settings, "Set a parameter, input or state; may be repeated"},
      {"--inputs FILE.csv", &options.inputs,
       "A log of the inputs, as the model or twin names them"},
      {"--id ID", &options.id, "Which asset of a twin file's fleet"},
      {"--solver NAME", &options.solver, "auto, which chooses its own steps, euler or rk4"},
      {"--step D", &options.step, "The step of euler and rk4; by default, --every"},
      {"--seed N", &options.seed, "The seed of chance; it has no effect on equations"},
      {"--messages FILE.csv", &options.messages,
       "Also write a line's failures and repairs, for replay"},
      {"--plot FILE.svg", &options.plot, "Also draw the result"},
  };
}

}  // namespace

Command simulate_command() {
  const auto options = std::make_shared<SimulateOptions>();
  return {
      .name = "simulate",
      .summary = "Run a model alone, and print its variables as CSV",
      .example = "twind simulate dc_motor --until 2s --every 10ms --set voltage=12",
      .flags = simulate_flags(*options),
      .run = [options] { return run_simulate(*options); },
  };
}

}  // namespace twind::tools
