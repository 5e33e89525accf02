#include "tools/cli/simulate/line_simulation.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>
#include <unistd.h>

#include "ingest/logs/csv_writer.hpp"
#include "ingest/payload/value.hpp"
#include "service/plot/figure.hpp"
#include "sim_core/base/text.hpp"
#include "sim_core/line/line_state.hpp"
#include "tools/cli/logging.hpp"
#include "tools/cli/progress.hpp"

namespace twind::tools {
namespace {

using line::Floor;
using line::Gauge;
using line::Status;

/// Writes a row whenever a machine fails or runs again, as `twind replay` wants it.
class StatusLog {
 public:
  explicit StatusLog(const std::string& path) : csv_(path) {
    for (const char* name : {"time", "machine_id", "new_status"}) csv_.text(name);
    csv_.end_row();
  }

  void see(const Floor& floor) {
    told_.resize(floor.stations().size());
    for (std::size_t m = 0; m < told_.size(); ++m) {
      const line::Mode mode = floor.stations()[m].mode;
      if (std::exchange(told_[m], mode) == mode) continue;
      csv_.text(exact_seconds(floor.now() - floor.start()));
      csv_.text(floor.layout().machines[m].name);
      csv_.text(line::kModeWords.at(static_cast<std::size_t>(mode)));
      csv_.end_row();
    }
  }

  void finish() { csv_.finish(); }

 private:
  ingest::CsvWriter csv_;
  std::vector<std::optional<line::Mode>> told_;
};

Sample read_line_setting(const Blueprint& blueprint, std::string_view text) {
  const std::size_t mark = text.find('=');
  if (mark == std::string_view::npos) {
    throw InputError({"--set"}, in_quotes(text) + " has no value; write NAME=VALUE");
  }
  const std::string name(trimmed(text.substr(0, mark))), word(trimmed(text.substr(mark + 1)));
  const ingest::Value value = ingest::parse_value(word);
  if (value.kind == ingest::Value::Kind::number && !name.ends_with(".status")) {
    return blueprint.setting(name, value.number, {});
  }
  return blueprint.setting(name, word, {});
}

void print_row(ingest::CsvWriter& csv, const std::vector<Gauge>& gauges, const Floor& floor) {
  csv.text(exact_seconds(floor.now() - floor.start()));
  for (const auto& [quantity, read] : gauges) {
    const double value = read(floor);
    quantity.words.empty() ? csv.number(value) : csv.text(quantity.word(value));
  }
  csv.end_row();
}

void print_summary(const std::vector<Gauge>& gauges, const Floor& floor) {
  const auto value = [&](std::string_view name) {
    return std::ranges::find(gauges, name, [](const Gauge& g) { return g.quantity.name; })
        ->read(floor);
  };
  std::string text =
      fmt::format("Throughput {:.1f} parts an hour, mean lead time {}, {} {} in progress.\n",
                  3600 * value("throughput"), describe(from_seconds(value("lead_time"))),
                  value("wip"), value("wip") == 1 ? "part" : "parts");
  text += fmt::format("{:>8}{:>8}{:>8}{:>8}{:>8}\n", "busy", "idle", "blocked", "failed", "off");
  for (std::size_t m = 0; m < floor.stations().size(); ++m) {
    for (const Status status :
         {Status::busy, Status::idle, Status::blocked, Status::failed, Status::off}) {
      text += fmt::format("{:7.1f}%", 100 * line::share_of(floor, m, status));
    }
    text += fmt::format("  {}{}\n", floor.layout().machines[m].name,
                        static_cast<double>(m) == value("bottleneck") ? ", the bottleneck" : "");
  }
  tell(text);
  if (const auto queue = floor.overflowed()) {
    tell_warning(line::overflow_message(floor.layout().stores[*queue]));
  }
}

using Curves = std::vector<std::pair<const Gauge*, plot::Series*>>;

/// A panel for each queue and sink.
Curves add_store_panels(const std::vector<Gauge>& gauges, plot::Figure& figure) {
  Curves curves;
  for (const Gauge& gauge : gauges) {
    const Quantity& quantity = gauge.quantity;
    if (quantity.role != "state" || !quantity.estimated || curves.size() == plot::kMostPanels)
      continue;
    plot::Panel& panel = figure.add_panel(quantity.name, "parts");
    panel.height = 0.6;
    curves.emplace_back(&gauge, &panel.add_series(plot::Style::steps, ""));
  }
  return curves;
}

}  // namespace

void simulate_line(const line::Layout& layout, const LineRun& run) {
  const line::LineBlueprint blueprint(layout);
  Floor floor(blueprint.layout(), run.seed, Time());
  for (const std::string& text : run.settings)
    blueprint.apply(read_line_setting(blueprint, text), floor);
  floor.allow_failures();
  tell_remarks({}, line::warnings_of(layout));
  std::optional<StatusLog> messages;
  if (run.messages) messages.emplace(*run.messages).see(floor);
  plot::Figure figure(run.name, layout.description);
  const Curves curves = run.plot ? add_store_panels(blueprint.gauges(), figure) : Curves();
  ingest::CsvWriter csv;
  csv.text("time");
  for (const Quantity& quantity : blueprint.quantities) csv.text(quantity.name);
  csv.end_row();

  Progress progress("Simulating");
  const bool rows_are_visible = isatty(STDOUT_FILENO) == 1;
  const Time end(run.until);
  for (Time time;; time = std::min(time + run.every, end)) {
    floor.run(time, [&] {
      if (messages) messages->see(floor);
      if (!rows_are_visible)
        progress.update(to_seconds(floor.now() - Time()) / to_seconds(run.until));
      return true;
    });
    print_row(csv, blueprint.gauges(), floor);
    for (const auto& [gauge, series] : curves) series->add(floor.now(), gauge->read(floor));
    if (time == end) break;
  }
  progress.wipe();
  csv.finish();
  if (messages) messages->finish();
  if (run.plot) plot::write_svg(figure, *run.plot);
  print_summary(blueprint.gauges(), floor);
}

}  // namespace twind::tools
