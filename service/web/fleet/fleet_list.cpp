#include "service/web/fleet/fleet_list.hpp"

#include <algorithm>
#include <unordered_map>

#include <nlohmann/json.hpp>

#include "ingest/clocks/stamp.hpp"
#include "service/web/fleet/fleet_order.hpp"
#include "service/web/fleet/overview.hpp"
#include "service/web/fleet/search.hpp"

namespace twind::service {
namespace {

constexpr std::size_t kMostVariablesListed = 100;

/// What a query comes to for all the twins of one twin file. A quantity that it lacks is null.
struct FileMatch {
  std::optional<std::string> place;  ///< As Search::place_in.
  const Quantity* sorted_by = nullptr;
  std::vector<const Quantity*> columns{};
};

/// The twin files that a pass over the fleet has met.
class FileMatches {
 public:
  explicit FileMatches(const FleetQuery& query) : query_(&query), search_(query.search) {}

  const FileMatch& of(const TwinSpec& spec) {
    const auto [entry, is_new] = matches_.try_emplace(&spec);
    FileMatch& match = entry->second;
    if (!is_new) return match;
    specs_.push_back(&spec);
    const auto named = [&all = spec.blueprint->quantities](const std::string& name) {
      const auto found = std::ranges::find(all, name, &Quantity::name);
      return found == all.end() ? nullptr : &*found;
    };
    match = {search_.place_in(spec), named(query_->order.variable)};
    for (const std::string& name : query_->columns) match.columns.push_back(named(name));
    return match;
  }

  /// Its unit is null where the files differ, and its description is empty.
  Json column(std::size_t index) const {
    Json head{{"name", query_->columns[index]}};
    for (const TwinSpec* spec : specs_) {
      if (const Quantity* quantity = matches_.at(spec).columns[index]) describe_in(head, *quantity);
    }
    return head;
  }

  /// The first variables whose name or description holds the text, each name once.
  Json variables(const std::string& text) const {
    const Search search(text);
    Json found = Json::array();
    std::unordered_map<std::string_view, std::size_t> places;
    for (const TwinSpec* spec : specs_) {
      for (const Quantity& quantity : spec->blueprint->quantities) {
        if (!places.contains(quantity.name)) {
          if (found.size() == kMostVariablesListed) continue;
          if (!search.is_in(quantity.name) && !search.is_in(quantity.description)) continue;
          places[quantity.name] = found.size();
          found.push_back({{"name", quantity.name}});
        }
        describe_in(found[places[quantity.name]], quantity);
      }
    }
    return found;
  }

 private:
  static void describe_in(Json& head, const Quantity& quantity) {
    if (!head.contains("unit")) {
      head["unit"] = quantity.unit;
      head["description"] = quantity.description;
    }
    if (head["unit"] != quantity.unit) head["unit"] = nullptr;
    if (head["description"] != quantity.description) head["description"] = "";
  }

  const FleetQuery* query_;
  Search search_;
  std::vector<const TwinSpec*> specs_;
  std::unordered_map<const TwinSpec*, FileMatch> matches_;
};

Json summary_of(const Fleet::Member& member, Time now) {
  const TwinSpec& spec = member.twin->spec();
  Json alarms = Json::array(), unjudged = Json::array();
  for (std::size_t i = 0; i < member.alarmed.size(); ++i) {
    if (member.alarmed[i]) alarms.push_back(spec.alarm_names[i]);
    if (member.unjudged.empty() || member.unjudged[i]) unjudged.push_back(spec.alarm_names[i]);
  }
  return {{"id", member.twin->id()},     {"model", spec.model},
          {"status", member.status},     {"age", data_age(member, now)},
          {"alarms", std::move(alarms)}, {"unjudged", std::move(unjudged)}};
}

void add_details(Json& row, const Fleet::Member& member, const FileMatch& match, Time now) {
  const TimeLeft left = time_left(member, now);
  row["description"] = member.twin->spec().description;
  row["left"] = left.seconds;
  row["soonest"] = left.alarm ? Json(*left.alarm) : Json();
  Json values = Json::object(), units = Json::object();
  for (const Quantity* quantity : match.columns) {
    if (quantity == nullptr) continue;
    values[quantity->name] = value_payload(*quantity, latest_value(member, quantity));
    units[quantity->name] = quantity->unit;
  }
  row["values"] = std::move(values);
  row["units"] = std::move(units);
}

}  // namespace

Json twins_payload(const Fleet& fleet, const FleetQuery& query, Time now, Duration skew) {
  const Search search(query.search);
  FileMatches files(query);
  Ranking ranking(query.order, now, fleet.members().size());
  FleetCounts counts;
  for (const auto& twin : fleet.members()) {
    const auto& [id, member] = twin;
    counts.add(member);
    const FileMatch& match = files.of(member.twin->spec());
    if (is_shown(member, query.show) && (match.place || search.is_in(id)))
      ranking.add(twin, match.sorted_by);
  }
  Json twins = Json::array();
  for (const Fleet::Member* member : ranking.page(query.offset, query.limit)) {
    Json& row = twins.emplace_back(summary_of(*member, now));
    if (!query.detailed) continue;
    const FileMatch& match = files.of(member->twin->spec());
    add_details(row, *member, match, now);
    if (match.place && !match.place->empty() && !search.is_in(member->twin->id()))
      row["found"] = *match.place;
  }
  Json payload{{"time", ingest::format_time(now + skew)},
               {"total", fleet.members().size()},
               {"matching", ranking.size()},
               {"live", counts.live},
               {"degraded", counts.degraded},
               {"waiting", counts.waiting},
               {"alarmed", counts.alarmed},
               {"unjudged", counts.unjudged}};
  payload["twins"] = std::move(twins);
  if (query.detailed) payload["columns"] = Json::array();
  for (std::size_t i = 0; i < query.columns.size(); ++i)
    payload["columns"].push_back(files.column(i));
  if (query.variables) payload["variables"] = files.variables(*query.variables);
  return payload;
}

}  // namespace twind::service
