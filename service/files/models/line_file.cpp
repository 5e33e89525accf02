#include "service/files/models/line_file.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "service/files/models/model_file.hpp"
#include "service/files/sections/twin_values.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

using line::Distribution;

constexpr std::size_t kLongestLineName = 64;

Distribution read_distribution(const TomlValue& value) {
  return Distribution::parse(value.is_number() ? value.text() : value.string(), value.place());
}

std::size_t read_capacity(const TomlValue& value) {
  const double parts = value.number();
  if (parts < 0 || parts > line::kMostQueued || parts != std::round(parts)) {
    value.refuse(fmt::format("is {}; write a whole number from 0 to {}", parts, line::kMostQueued));
  }
  return static_cast<std::size_t>(parts);
}

class LineReader {
 public:
  explicit LineReader(const TomlValue& file) {
    file.allow_only({"kind", "description", "sources", "queues", "machines", "sinks"});
    if (const auto* text = file.find("description")) layout.description = text->string();
    for (const char* table : {"sources", "queues", "machines", "sinks"}) {
      for (const TomlValue& entry : entries_of(file, table)) claim_name(entry, table);
    }
    for (const TomlValue& entry : entries_of(file, "queues")) add_store(entry, false);
    for (const TomlValue& entry : entries_of(file, "sinks")) add_store(entry, true);
    for (const TomlValue& entry : entries_of(file, "sources")) {
      entry.allow_only({"every", "to"});
      layout.sources.push_back({entry.key(), entry.place(), read_distribution(entry.at("every")),
                                read_routes(entry.at("to"))});
    }
    for (const TomlValue& entry : entries_of(file, "machines")) add_machine(entry);
    if (layout.machines.empty()) {
      throw InputError(file.at("kind").place(), "a line needs a machine; add one under [machines]");
    }
  }

  line::Layout layout;

 private:
  void claim_name(const TomlValue& entry, const std::string& table) {
    const std::string& name = entry.key();
    const auto barred = [](unsigned char c) { return c < ' ' || c == '`' || c == '{'; };
    if (name.empty() || name.size() > kLongestLineName || std::ranges::any_of(name, barred)) {
      entry.refuse(
          fmt::format("cannot be a name; use 1 to {} bytes, with no backtick, brace or "
                      "control character",
                      kLongestLineName));
    }
    if (const auto [first, is_new] = tables_.emplace(name, table); !is_new) {
      entry.refuse(fmt::format("is among the {} already; rename one of the two", first->second));
    }
    if (++sizes_[table == "sinks" ? "queues" : table] > line::kMostOfAKind) {
      entry.refuse(fmt::format("is past the limit of {} {}", line::kMostOfAKind, table));
    }
  }

  void add_store(const TomlValue& entry, bool sink) {
    sink ? entry.allow_only(std::span<const std::string>()) : entry.allow_only({"capacity"});
    layout.stores.push_back({entry.key(), entry.place(), sink});
    if (const auto* size = entry.find("capacity"))
      layout.stores.back().capacity = read_capacity(*size);
    store_names_.push_back(entry.key());
  }

  std::uint32_t store(const std::string& name, const TomlValue& written) const {
    const auto found = std::ranges::find(store_names_, name);
    if (found != store_names_.end())
      return static_cast<std::uint32_t>(found - store_names_.begin());
    written.refuse(
        fmt::format("names {}, which is no queue or sink; {}", in_quotes(name),
                    tables_.contains(name)
                        ? "put a queue between the two, with capacity = 0 if parts cannot wait"
                        : suggest(name, store_names_)));
  }

  std::vector<line::Route> read_routes(const TomlValue& to) const {
    if (!to.is_table()) return {{store(to.string(), to)}};
    std::vector<line::Route> routes;
    double total = 0;
    for (const TomlValue& entry : to.entries()) {
      const line::Route route{store(entry.key(), entry), entry.number()};
      if (route.chance < 0) entry.refuse("is negative; write a chance from 0 to 1");
      if (route.chance > 0) routes.push_back(route);
      total += route.chance;
    }
    if (std::abs(total - 1) > 2e-3) {  // Thirds may be written as 0.333.
      to.refuse(fmt::format("has chances that add up to {:g}; make them add up to 1", total));
    }
    for (line::Route& route : routes) route.chance /= total;
    return routes;
  }

  std::vector<std::uint32_t> read_from(const TomlValue& from) const {
    std::vector<std::uint32_t> queues;
    for (const TomlValue& name : from.is_array() ? from.elements() : std::span(&from, 1)) {
      const std::uint32_t queue = store(name.string(), name);
      if (layout.stores[queue].sink)
        name.refuse("names a sink, which no part leaves; name a queue");
      if (std::ranges::count(queues, queue) == 0) queues.push_back(queue);
    }
    if (queues.empty()) from.refuse("is empty; name a queue, or leave it out for endless material");
    return queues;
  }

  void add_machine(const TomlValue& entry) {
    entry.allow_only({"from", "to", "cycle", "uptime", "repair", "on_failure"});
    line::Machine machine{entry.key(),
                          entry.place(),
                          {},
                          read_routes(entry.at("to")),
                          read_distribution(entry.at("cycle"))};
    if (const auto* from = entry.find("from")) machine.from = read_from(*from);
    if (const auto* time = entry.find("uptime")) machine.uptime = read_distribution(*time);
    if (const auto* time = entry.find("repair")) machine.repair = read_distribution(*time);
    if (const auto* aside = entry.find("on_failure"))
      machine.on_failure = store(aside->string(), *aside);
    if (machine.uptime && !machine.repair) entry.refuse("has an uptime but no repair; add one");
    const auto index = static_cast<std::uint32_t>(layout.machines.size());
    for (const std::uint32_t queue : machine.from) layout.stores[queue].takers.push_back(index);
    for (const line::Route& route : machine.to) layout.stores[route.store].feeders.push_back(index);
    layout.machines.push_back(std::move(machine));
  }

  std::map<std::string, std::string> tables_;  ///< Where each name is.
  std::map<std::string, std::size_t> sizes_;
  std::vector<std::string> store_names_;
};

}  // namespace

line::Layout read_line(const TomlValue& file) { return LineReader(file).layout; }

std::optional<line::Layout> load_line(std::string_view name_or_path,
                                      const std::filesystem::path& base_folder,
                                      const Place& named_at) {
  if (is_fmu(name_or_path)) return std::nullopt;
  const TomlValue file = open_model(name_or_path, base_folder, named_at);
  const TomlValue* kind = file.find("kind");
  if (const TomlValue* machines = file.find("machines"); machines && !kind) {
    machines->refuse(R"(belongs to a production line; put kind = "line" above the tables)");
  }
  if (kind && read_choice(*kind, {"equations", "line"}) == 1) return read_line(file);
  return std::nullopt;
}

}  // namespace twind::service
