#include "sim_core/line/gauges.hpp"

#include <fmt/core.h>

namespace twind::line {
namespace {

using Stock = Floor::Stock;

double ratio(double sum, double count) { return count > 0 ? sum / count : 0; }

double per_second(const Floor& floor, double sum) {
  return ratio(sum, to_seconds(floor.now() - floor.start()));
}

template <class Field>
double total(const Floor& floor, Field field) {
  double sum = 0;
  for (const Stock& stock : floor.stocks()) sum += static_cast<double>(std::invoke(field, stock));
  return sum;
}

double work_in_progress(const Floor& floor) {
  double parts = total(floor, [](const Stock& stock) { return stock.parts.size(); });
  for (const Floor::Station& station : floor.stations()) parts += station.part ? 1 : 0;
  return parts;
}

/// The machine that has least been waiting for the others.
double bottleneck(const Floor& floor) {
  const auto active = [&](std::size_t m) {
    return share_of(floor, m, Status::busy) + share_of(floor, m, Status::failed);
  };
  std::size_t most = 0;
  for (std::size_t m = 1; m < floor.stations().size(); ++m) {
    if (active(m) > active(most)) most = m;
  }
  return static_cast<double>(most);
}

class Panel {
 public:
  template <class Read>
  void add(const std::string& name, const char* unit, const char* role, Read read,
           const std::vector<std::string>& words = {}) {
    gauges.push_back({{name, unit, role, words.empty(), words},
                      [read](const Floor& floor) { return static_cast<double>(read(floor)); }});
  }

  /// Of the one just added.
  void describe(std::string text) { gauges.back().quantity.description = std::move(text); }

  std::vector<Gauge> gauges;
};

void add_store(Panel& panel, const Store& store, std::size_t s) {
  if (store.sink) {
    panel.add(store.name + ".count", "", "state",
              [s](const Floor& floor) { return floor.stocks()[s].count; });
    return;
  }
  panel.add(store.name + ".length", "", "state",
            [s](const Floor& floor) { return floor.stocks()[s].parts.size(); });
  panel.add(store.name + ".mean_length", "", "output", [s](const Floor& floor) {
    const Stock& stock = floor.stocks()[s];
    return per_second(floor, stock.part_seconds + static_cast<double>(stock.parts.size()) *
                                                      to_seconds(floor.now() - stock.changed));
  });
  panel.describe("Mean since the start");
}

void add_machine(Panel& panel, const std::string& name, std::size_t m) {
  panel.add(name + ".status", "", "state",
            [m](const Floor& floor) { return floor.stations()[m].status; },
            {kStatusWords.begin(), kStatusWords.end()});
  panel.add(name + ".failed", "", "output",
            [m](const Floor& floor) { return floor.stations()[m].mode == Mode::failed; });
  panel.add(name + ".count", "", "output",
            [m](const Floor& floor) { return floor.stations()[m].count; });
  for (const Status status :
       {Status::busy, Status::idle, Status::blocked, Status::failed, Status::off}) {
    const std::string word = kStatusWords[static_cast<std::size_t>(status)];
    const std::string leaf = status == Status::busy ? "utilization" : fmt::format("{}_share", word);
    panel.add(fmt::format("{}.{}", name, leaf), "", "output",
              [m, status](const Floor& floor) { return share_of(floor, m, status); });
    panel.describe(fmt::format("Share of the time {}, since the start", word));
  }
}

}  // namespace

double share_of(const Floor& floor, std::size_t machine, Status status) {
  const Floor::Station& station = floor.stations()[machine];
  const Duration lately = station.status == status ? floor.now() - station.since : Duration();
  return per_second(floor, to_seconds(station.spent[static_cast<std::size_t>(status)] + lately));
}

std::vector<Gauge> gauges_of(const Layout& layout) {
  Panel panel;
  for (std::size_t s = 0; s < layout.sources.size(); ++s) {
    panel.add(layout.sources[s].name + ".count", "", "output",
              [s](const Floor& floor) { return floor.inlets()[s].count; });
    panel.add(layout.sources[s].name + ".lost", "", "output",
              [s](const Floor& floor) { return floor.inlets()[s].lost; });
  }
  for (std::size_t s = 0; s < layout.stores.size(); ++s) add_store(panel, layout.stores[s], s);
  std::vector<std::string> machines;
  for (const Machine& machine : layout.machines) {
    add_machine(panel, machine.name, machines.size());
    machines.push_back(machine.name);
  }
  panel.add("throughput", "1/s", "output",
            [](const Floor& floor) { return per_second(floor, total(floor, &Stock::count)); });
  panel.describe("Parts finished a second, mean since the start");
  panel.add("wip", "", "output", work_in_progress);
  panel.describe("Parts in progress");
  panel.add("lead_time", "s", "output", [](const Floor& floor) {
    return ratio(total(floor, &Stock::lead_seconds), total(floor, &Stock::count));
  });
  panel.describe("From entry to exit, mean since the start");
  panel.add("adjusted", "", "output", [](const Floor& floor) { return floor.adjusted(); });
  panel.describe("Parts added by readings, less those removed");
  panel.add("bottleneck", "", "output", bottleneck, machines);
  panel.describe("Busy or failed the longest, since the start");
  return std::move(panel.gauges);
}

}  // namespace twind::line
