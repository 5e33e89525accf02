#include "ingest/logs/mixed_tag_detector.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include "ingest/logs/column_name.hpp"
#include "ingest/payload/value.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

constexpr std::size_t kMostCandidateColumns = 16;

/// A column is judged by the readings that come before it has this many labels.
constexpr std::size_t kMostCandidateLabels = 200'000;

/// As Home Assistant, InfluxDB and the historians call them, with the words run together.
constexpr std::string_view kTagNames =
    " entityid statisticid tag tagname tagpath tagid tagindex field pointname nodeid ";

constexpr std::string_view kTagWords =
    " id name key path tag tags entity sensor device meter metric measurement variable signal "
    "channel topic item point series parameter host asset machine station source ";

constexpr std::string_view kValueWords =
    " value values val v state reading data result wert floatvalue intvalue ";

constexpr std::string_view kQualityWords = " quality q status flag flags comment note notes mode ";

bool is_named_tag(std::string_view name) {
  return is_among(absl::StrJoin(words_in(name), ""), kTagNames);
}

bool is_named_like_tag(std::string_view name) {
  const std::vector<std::string> words = words_in(name);
  const auto fits = [](const std::string& word) { return is_among(word, kTagWords); };
  return is_named_tag(name) || (!words.empty() && std::ranges::all_of(words, fits));
}

bool holds_words(const CsvTable& table, std::size_t column) {
  const auto cells = table.first_cells(column);
  const auto cell = std::ranges::find_if(
      cells, [](const std::string& one) { return parse_value(one).kind != Value::Kind::missing; });
  return cell != cells.end() && !is_datum(*cell) &&
         parse_value(*cell).kind == Value::Kind::not_a_value;
}

/// Under a name such as "meter", numbers may as well be readings.
bool holds_tags(const CsvTable& table, std::size_t column) {
  const std::string& name = table.header()[column];
  return is_named_tag(name) ||
         (is_named_like_tag(name) && (has_word(name, " id ") || holds_words(table, column)));
}

std::string toml_key(const std::string& name) {
  const auto is_bare = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  return std::ranges::all_of(name, is_bare) ? name : in_quotes(name);
}

}  // namespace

void MixedTagDetector::Extent::add(Time time) {
  first = std::min(first, time);
  last = std::max(last, time);
}

MixedTagDetector::MixedTagDetector(const CsvTable& table, const LogRows& rows,
                                   std::span<const std::size_t> taken,
                                   std::span<const std::size_t> values)
    : table_(table) {
  std::vector<bool> free(table.header().size(), true);
  for (const std::size_t column : taken) free[column] = false;
  for (const std::size_t column : values) {
    generic_values_ = generic_values_ || has_word(table.header()[column], kValueWords);
  }
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < free.size(); ++column) {
    const std::string& name = table.header()[column];
    if (!free[column] || name.empty() || rows.holds_time(column)) continue;
    if (is_named_like_tag(name) || has_word(name, " id ") || holds_words(table, column)) {
      columns.push_back(column);
    }
  }
  std::ranges::stable_partition(columns, [&](std::size_t at) { return holds_tags(table, at); });
  columns.resize(std::min(columns.size(), kMostCandidateColumns));
  for (const std::size_t column : columns) candidates_.push_back({.column = column});
}

void MixedTagDetector::see(std::uint64_t stream_number, Time time) {
  for (Candidate& candidate : candidates_) {
    const std::string_view text = table_.text(candidate.column);
    candidate.has_blanks = candidate.has_blanks || text.empty();
    if (text.empty() || candidate.entries >= kMostCandidateLabels) continue;
    const std::uint32_t label = candidate.labels(text);
    const auto [entry, is_first] = candidate.streams.try_emplace(stream_number);
    Stream& stream = entry->second;
    const auto [extent, is_new] = stream.labels.try_emplace(label);
    if (!is_first && label != stream.label) {
      if (candidate.changes++ == 0) {
        candidate.one = candidate.labels.texts()[stream.label];
        candidate.other = text;
      }
      candidate.returns += is_new ? 0 : 1;
      candidate.tied_changes += time == stream.time ? 1 : 0;
    }
    candidate.entries += is_new ? 1 : 0;
    ++candidate.readings;
    extent->second.add(time);
    stream.all.add(time);
    stream.label = label;
    stream.time = time;
  }
}

/// A mode or a batch also changes from row to row, but never do two of them run at once.
bool MixedTagDetector::mixes(const Candidate& candidate) const {
  if (candidate.changes == 0) return false;
  const std::string& name = table_.header()[candidate.column];
  if (is_named_tag(name) && !candidate.has_blanks) return true;
  const bool tags = holds_tags(table_, candidate.column);
  if (tags && candidate.returns > 0) return true;
  if (has_word(name, kQualityWords)) return false;

  const bool long_form = (generic_values_ || tags) && holds_words(table_, candidate.column);
  if (long_form && generic_values_ && tags && 2 * candidate.entries <= candidate.readings)
    return true;
  const bool often_tied = 3 * candidate.tied_changes >= candidate.readings;
  if (often_tied && (candidate.returns > 0 || long_form)) return true;
  if (candidate.returns > 0) return long_form && 2 * candidate.changes > candidate.readings;

  double whole = 0, parts = 0;
  for (const auto& [number, stream] : candidate.streams) {
    whole += stream.all.seconds();
    for (const auto& [label, extent] : stream.labels) parts += extent.seconds();
  }
  return parts > (tags || long_form ? 1.001 : 1.25) * whole;
}

void MixedTagDetector::refuse_mixture() const {
  for (const Candidate& candidate : candidates_) {
    if (!mixes(candidate)) continue;
    const std::string& name = table_.header()[candidate.column];
    throw InputError(
        {table_.place().file},
        fmt::format("the column {} has {} and {}, so one signal would get the readings of both; to "
                    "pick its rows, {}, with {{id}} in the value for a twin of each",
                    in_quotes(name), in_quotes(candidate.one), in_quotes(candidate.other),
                    table_.setting(fmt::format("the signal's where = {{ {} = {} }}", toml_key(name),
                                               in_quotes(candidate.one)))));
  }
}

std::vector<std::size_t> tag_columns(const CsvTable& table) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < table.header().size(); ++column) {
    const auto cells = table.first_cells(column);
    const bool repeats =
        std::set<std::string_view>(cells.begin(), cells.end()).size() < cells.size();
    if (holds_tags(table, column) && (repeats || is_named_tag(table.header()[column])))
      columns.push_back(column);
  }
  return columns;
}

}  // namespace twind::ingest
