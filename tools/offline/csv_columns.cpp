#include "tools/offline/csv_columns.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "ingest/field_path.hpp"
#include "ingest/logs/time_column.hpp"
#include "ingest/topic_pattern.hpp"
#include "ingest/value.hpp"
#include "sim_core/text.hpp"

namespace twind {
namespace {

/// The last part of a JSON Pointer; a key as it is.
std::string last_part(const std::string& field) {
  return field.starts_with('/') ? FieldPath(field).steps().back().key : field;
}

std::string column_for(const CsvTable& table, const std::string& field) {
  return table.find(field) ? field : last_part(field);
}

/// The likeliest first. Signals that `where` tells apart tend to share a field, but never a key.
std::vector<std::string> names_of(const TwinSpec& spec, std::size_t signal) {
  const Source& source = spec.sources[signal];
  const std::string& key = spec.blueprint->channels[signal].name;
  if (!source.where.empty()) return {key, source.field, last_part(source.field)};
  return {source.field, key, last_part(source.field)};
}

/// Signals may be stamped in several ways in messages, but a row has one time.
TimeSource choose_time(const TwinSpec& spec, const CsvTable& table) {
  std::optional<TimeSource> chosen;
  TimeSource fallback;
  for (const Source& source : spec.sources) {
    TimeSource time = source.time;
    if (time.kind == TimeSource::Kind::arrival) continue;
    time.field = column_for(table, time.field);
    fallback = time;
    if (time.kind == TimeSource::Kind::field && !table.find(time.field)) continue;
    if (chosen && std::tie(chosen->kind, chosen->field, chosen->period) !=
                      std::tie(time.kind, time.field, time.period)) {
      throw InputError(table.place(), fmt::format("a row has one time, but the signals of {} take "
                                                  "theirs in different ways; give them one `time`",
                                                  spec.file));
    }
    if (!chosen) chosen = time;
  }
  return chosen.value_or(fallback);
}

/// The ids in the names of columns.
std::vector<std::string> ids_in_header(const TwinSpec& spec, const CsvTable& table,
                                       const TimeSource& time) {
  std::vector<std::string> header = table.header();
  if (time.kind != TimeSource::Kind::period) header[find_time_column(table, time.field)].clear();
  std::set<std::string, std::less<>> ids;
  for (const Source& source : spec.sources) {
    const std::string pattern = last_part(source.field);
    if (!has_id(pattern)) continue;
    for (const std::string& name : header) {
      if (const auto id = capture_id(pattern, name)) ids.emplace(*id);
    }
  }
  return {ids.begin(), ids.end()};
}

void refuse_mixed_rows(std::span<const Condition> where, const CsvTable& table,
                       const std::string& key) {
  for (const Condition& condition : where) {
    const auto* text = std::get_if<std::string>(&condition.equals);
    if ((text && has_id(*text)) || !table.find(last_part(condition.field))) continue;
    throw InputError(table.place(),
                     fmt::format("`where` picks messages, not rows by their {}; give the readings "
                                 "of {} a column of that name",
                                 in_quotes(condition.field), in_quotes(key)));
  }
}

void match_signal(const TwinSpec& spec, const CsvTable& table, CsvColumns::Use use,
                  CsvColumns& columns) {
  const Channel& channel = spec.blueprint->channels[use.signal];
  const Source& source = spec.sources[use.signal];
  const auto filled = [&](const std::string& name) {
    return columns.owners.empty() ? name : fill_id(name, columns.owners[use.owner]);
  };
  for (const std::string& name : names_of(spec, use.signal)) {
    if (!table.find(filled(name))) continue;
    if (name != channel.name) refuse_mixed_rows(source.where, table, channel.name);
    columns.request.columns.push_back(filled(name));
    columns.uses.push_back(use);
    return;
  }
  const std::string wanted = filled(last_part(source.field));
  if (channel.reference) {
    columns.warnings.push_back(table.place().say(fmt::format(
        "no column {}, so {} is not scored", in_quotes(wanted), in_quotes(channel.name))));
    return;
  }
  throw InputError(
      table.place(),
      fmt::format("no column {} for the {} {} (its `field` names one); {}", in_quotes(wanted),
                  channel.kind == SampleKind::input ? "input" : "sensor", in_quotes(channel.name),
                  suggest(wanted, table.header())));
}

using Codes = std::map<std::string, double, std::less<>>;

/// Reads a column whose cells are each one of a few words, or missing.
std::function<double(const CsvTable&)> coded_column(std::size_t column, Codes codes,
                                                    bool any_case) {
  return [=, codes = std::move(codes)](const CsvTable& table) {
    const std::string_view cell = table.text(column);
    const auto code = any_case ? codes.find(lower_case(cell)) : codes.find(cell);
    if (code != codes.end()) return code->second;
    if (parse_value(cell).kind == Value::Kind::missing) return kNoValue;
    std::vector<std::string> words(codes.size());
    std::ranges::transform(codes, words.begin(), &Codes::value_type::first);
    table.fail(column, fmt::format("{} is unknown; {}", in_quotes(cell), suggest(cell, words)));
  };
}

/// A line's statuses come first among its signals, and differ only in their last `where`.
void match_statuses(const TwinSpec& spec, const CsvTable& table, CsvColumns& columns) {
  Codes signals;
  for (std::uint32_t i = 0; i < spec.sources.size() && !spec.sources[i].words.empty(); ++i) {
    signals.emplace(std::get<std::string>(spec.sources[i].where.back().equals), i);
  }
  const Source& status = spec.sources.front();
  refuse_mixed_rows(std::span(status.where).first(status.where.size() - 1), table, status.field);
  const auto column = [&](const std::string& field) {
    return table.column(column_for(table, field));
  };
  columns.request.coded = {coded_column(column(status.where.back().field), signals, false),
                           coded_column(column(status.field), status.words, true)};
}

}  // namespace

std::vector<std::string> expected_columns(const TwinSpec& spec) {
  std::vector<std::string> names{last_part(spec.id_field.value_or("id"))};
  for (std::size_t signal = 0; signal < spec.sources.size(); ++signal) {
    std::ranges::move(names_of(spec, signal), std::back_inserter(names));
    names.push_back(last_part(spec.sources[signal].time.field));
  }
  return names;
}

CsvColumns match_columns(const TwinSpec& spec, const CsvTable& table, const std::string& id) {
  CsvColumns columns;
  columns.request.time = choose_time(spec, table);
  columns.statuses = !spec.sources.empty() && !spec.sources.front().words.empty();
  if (columns.statuses) match_statuses(spec, table, columns);
  const std::string id_column = column_for(table, spec.id_field.value_or("id"));
  if (table.find(id_column)) {
    columns.request.id_column = id_column;
  } else if (!id.empty() || !spec.fleet) {
    columns.owners = {id.empty() ? spec.assets.front().id : id};
  } else {
    if (!columns.statuses) columns.owners = ids_in_header(spec, table, columns.request.time);
    if (columns.owners.empty()) {
      throw InputError(table.place(),
                       fmt::format("no column {} tells the assets of {} apart; add one, or say "
                                   "whose log this is with --id",
                                   in_quotes(id_column), spec.file));
    }
  }
  for (std::uint32_t owner = 0; owner < std::max<std::size_t>(columns.owners.size(), 1); ++owner) {
    for (std::uint32_t signal = 0; signal < spec.sources.size(); ++signal) {
      if (spec.sources[signal].words.empty()) match_signal(spec, table, {signal, owner}, columns);
    }
  }
  return columns;
}

}  // namespace twind
