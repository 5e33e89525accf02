#include "service/offline/csv_columns.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "ingest/logs/mixed_tag_detector.hpp"
#include "ingest/logs/time/time_search.hpp"
#include "ingest/topics/topic_pattern.hpp"
#include "service/files/csv_keys.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

bool captures_id(const ingest::Condition& condition) {
  const auto* text = std::get_if<std::string>(&condition.equals);
  return text != nullptr && ingest::has_id(*text);
}

class ColumnMatcher {
 public:
  ColumnMatcher(const TwinSpec& spec, const ingest::CsvTable& table, Signals signals)
      : spec_(spec), table_(table) {
    for (std::uint32_t signal = 0; signal < spec.sources.size(); ++signal) {
      picked_.push_back(has_picked_rows(spec.sources[signal]));
      if (signals == Signals::all || channel(signal).kind == SampleKind::input) {
        signals_.push_back(signal);
      }
    }
  }

  CsvColumns match(const std::string& id) {
    columns_.request.time = ingest::common_time(spec_.sources, table_);
    find_owners(id);
    const std::size_t owners = std::max<std::size_t>(columns_.owners.size(), 1);
    for (std::uint32_t owner = 0; owner < owners; ++owner) {
      for (const std::uint32_t signal : signals_) match_signal({signal, owner});
    }
    if (std::ranges::none_of(signals_, [&](std::uint32_t signal) { return picked_[signal]; })) {
      columns_.picks.clear();
    }
    return std::move(columns_);
  }

 private:
  const Channel& channel(std::uint32_t signal) const { return spec_.blueprint->channels[signal]; }

  bool has_column(const std::string& field) const {
    return table_.find(ingest::column_for(table_, field)).has_value();
  }

  /// `where` applies unless the log is a wide one, which has the signal's readings set apart.
  bool has_picked_rows(const ingest::Source& source) const {
    const auto is_there = [&](const ingest::Condition& test) { return has_column(test.field); };
    const auto is_id = [](const ingest::Condition& test) {
      return ingest::last_part(test.field) == "id";
    };
    if (source.where.empty() || !source.words.empty()) return !source.where.empty();
    if (has_column(source.field) || ingest::has_id(source.field)) {
      return std::ranges::any_of(source.where, is_there);
    }
    return std::ranges::all_of(source.where, is_there) && std::ranges::none_of(source.where, is_id);
  }

  bool where_gives_id(std::uint32_t signal) const {
    return picked_[signal] && std::ranges::any_of(spec_.sources[signal].where, captures_id);
  }

  /// Unless the twin file names it, a column `id` may as well hold tags, or number the rows.
  bool holds_ids(const std::string& name) const {
    const auto column = table_.find(name);
    if (!column || spec_.id_field) return column.has_value();
    const auto is_tested = [&](const ingest::Condition& test) {
      return table_.find(ingest::column_for(table_, test.field)) == column;
    };
    for (const std::uint32_t signal : signals_) {
      if (where_gives_id(signal)) return false;
      if (picked_[signal] && std::ranges::any_of(spec_.sources[signal].where, is_tested))
        return false;
    }
    const auto cells = table_.first_cells(*column);
    const std::set<std::string_view> distinct(cells.begin(), cells.end());
    return spec_.fleet || distinct.contains(spec_.assets.front().id) ||
           distinct.size() < std::max<std::size_t>(cells.size(), 2);
  }

  void find_owners(const std::string& id) {
    const std::string id_column = ingest::column_for(table_, spec_.id_field.value_or("id"));
    if (holds_ids(id_column)) {
      columns_.request.id_column = id_column;
      return;
    }
    if (!id.empty() || !spec_.fleet) {
      columns_.owners = {id.empty() ? spec_.assets.front().id : id};
      return;
    }
    columns_.owners = ids_in_header();
    if (!columns_.owners.empty()) return;
    for (const std::uint32_t signal : signals_) {
      if (where_gives_id(signal)) continue;
      for (const ingest::Condition& condition : spec_.sources[signal].where) {
        if (captures_id(condition) && !has_column(condition.field) &&
            !table_.find(channel(signal).name))
          refuse_where(signal, condition.field);
      }
      throw InputError(table_.place(),
                       fmt::format("no column {} tells the assets of {} apart; add one, put {{id}} "
                                   "in each signal's `where`, or say whose log this is with --id",
                                   in_quotes(id_column), spec_.file));
    }
  }

  std::vector<std::string> ids_in_header() const {
    std::set<std::string> patterns;
    for (const ingest::Source& source : spec_.sources) {
      if (ingest::has_id(ingest::last_part(source.field)))
        patterns.insert(ingest::last_part(source.field));
    }
    if (patterns.empty()) return {};
    std::optional<ingest::TimeColumns> times;
    if (const ingest::TimeSource& time = columns_.request.time;
        time.kind != ingest::TimeSource::Kind::period) {
      times = ingest::find_time_columns(table_, time, {});
    }
    std::set<std::string, std::less<>> ids;
    for (std::size_t column = 0; column < table_.header().size(); ++column) {
      if (times && times->uses(column)) continue;
      for (const std::string& pattern : patterns) {
        if (const auto id = ingest::capture_id(pattern, table_.header()[column])) ids.emplace(*id);
      }
    }
    return {ids.begin(), ids.end()};
  }

  std::string filled(const std::string& pattern, CsvColumns::Use use) const {
    return columns_.owners.empty() ? pattern : ingest::fill_id(pattern, columns_.owners[use.owner]);
  }

  /// In a wide log, signals that `where` tells apart tend to share a field, but never a key.
  std::optional<std::string> find_column(CsvColumns::Use use) const {
    const ingest::Source& source = spec_.sources[use.signal];
    std::vector<std::string> names{source.field, ingest::last_part(source.field)};
    const int place = picked_[use.signal] ? 2 : source.where.empty() ? 1 : 0;
    if (source.words.empty()) names.insert(names.begin() + place, channel(use.signal).name);
    for (const std::string& name : names) {
      if (table_.find(filled(name, use))) return filled(name, use);
    }
    return std::nullopt;
  }

  void match_signal(CsvColumns::Use use) {
    const ingest::Source& source = spec_.sources[use.signal];
    const std::optional<std::string> name = find_column(use);
    if (!name) return report_absence(use);
    ingest::Pick pick{.column = table_.column(*name),
                      .id = filled(std::string(ingest::kIdMark), use),
                      .words = source.words};
    if (picked_[use.signal]) {
      pick.where = tests_of(use);
    } else if (!source.where.empty()) {
      require_own_column(use.signal, *name);
    }
    if (!source.rescaled) {
      const std::string_view unit =
          source.unit.empty() ? spec_.blueprint->quantities[channel(use.signal).quantity].unit
                              : source.unit;
      const std::string key = channel(use.signal).name + "'s unit";
      const bool has_suffix = *name != channel(use.signal).name && !ingest::has_id(source.field);
      require_header_unit(table_, pick.column, unit, key, has_suffix);
      pick.check_unit = [&table = table_, unit, key](std::size_t column) {
        require_unit(table, column, table.text(column), unit, key);
      };
    }
    columns_.request.columns.push_back(*name);
    columns_.uses.push_back(use);
    columns_.picks.push_back(std::move(pick));
  }

  std::vector<ingest::CellTest> tests_of(CsvColumns::Use use) const {
    std::vector<ingest::CellTest> tests;
    for (ingest::Condition condition : spec_.sources[use.signal].where) {
      const std::string field = filled(condition.field, use);
      const auto column = table_.find(ingest::column_for(table_, field));
      if (!column) refuse_where(use.signal, field);
      if (auto* text = std::get_if<std::string>(&condition.equals)) *text = filled(*text, use);
      tests.push_back({*column, std::move(condition)});
    }
    return tests;
  }

  /// With no column for its `where`, a signal must not read what may be another's.
  void require_own_column(std::uint32_t signal, const std::string& name) {
    const bool shared = !unpicked_.insert(name).second;
    if (name == channel(signal).name || (!shared && ingest::tag_columns(table_).empty())) return;
    refuse_where(signal, spec_.sources[signal].where.front().field);
  }

  [[noreturn]] void refuse_where(std::uint32_t signal, const std::string& field) const {
    throw InputError(
        table_.place(),
        fmt::format("no column {} for the `where` of {}; {}", in_quotes(ingest::last_part(field)),
                    in_quotes(channel(signal).name),
                    suggest(ingest::last_part(field), table_.header())));
  }

  void report_absence(CsvColumns::Use use) {
    const Channel& absent = channel(use.signal);
    const std::string wanted = filled(ingest::last_part(spec_.sources[use.signal].field), use);
    for (const Ahead& ahead : aheads_of(spec_)) {
      if (ahead.channel != use.signal || !ahead.stands_in || ahead.timetable.empty()) continue;
      columns_.stand_ins.insert(&ahead);
      return;
    }
    if (absent.reference) {
      columns_.warnings.push_back(table_.place().say(fmt::format(
          "no column {}, so {} is not scored", in_quotes(wanted), in_quotes(absent.name))));
      return;
    }
    throw InputError(
        table_.place(),
        fmt::format("no column {} for the {} {} (its `field` names one); {}", in_quotes(wanted),
                    absent.kind == SampleKind::input ? "input" : "sensor", in_quotes(absent.name),
                    suggest(wanted, table_.header())));
  }

  const TwinSpec& spec_;
  const ingest::CsvTable& table_;
  std::vector<std::uint32_t> signals_;  ///< Those that are wanted.
  std::vector<bool> picked_;            ///< Of every signal: `where` picks its rows.
  std::set<std::string> unpicked_;      ///< The columns of signals whose `where` has no column.
  CsvColumns columns_;
};

}  // namespace

std::vector<std::string> expected_columns(const TwinSpec& spec) {
  std::vector<std::string> names{ingest::last_part(spec.id_field.value_or("id"))};
  for (std::size_t signal = 0; signal < spec.sources.size(); ++signal) {
    const ingest::Source& source = spec.sources[signal];
    names.insert(names.end(),
                 {spec.blueprint->channels[signal].name, source.field,
                  ingest::last_part(source.field), ingest::last_part(source.time.field)});
    for (const ingest::Condition& condition : source.where)
      names.push_back(ingest::last_part(condition.field));
  }
  return names;
}

CsvColumns match_columns(const TwinSpec& spec, const ingest::CsvTable& table, const std::string& id,
                         Signals signals) {
  return ColumnMatcher(spec, table, signals).match(id);
}

}  // namespace twind::service
