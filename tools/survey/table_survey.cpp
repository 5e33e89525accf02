#include "tools/survey/table_survey.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include <fmt/core.h>

#include "ingest/clocks/written_date.hpp"
#include "ingest/logs/log_rows.hpp"
#include "ingest/topics/topic_pattern.hpp"
#include "sim_core/base/text.hpp"
#include "tools/survey/labels.hpp"
#include "tools/survey/names.hpp"

namespace twind::survey {
namespace {

bool has_repeats(std::span<const std::string> cells) {
  return std::set<std::string_view>(cells.begin(), cells.end()).size() < cells.size();
}

class TableSurveyor {
 public:
  explicit TableSurveyor(ingest::InputFile file) : table_(std::move(file)) {
    const std::string stem = std::filesystem::path(table_.place().file).stem();
    const bool has_name =
        ingest::valid_id(stem) && !ingest::has_id(stem) && stem != "standard input";
    file_.asset = has_name ? stem : "";
  }

  Survey survey() {
    ingest::LogRows rows = open_rows();
    choose_columns(rows);
    const std::size_t most_rows = kMostSurveyedCells / std::max<std::size_t>(columns_.size(), 2);
    std::size_t count = 0;
    asking([&] {
      while (count < most_rows && rows.next()) {
        add_row(rows, count++);
        if (!survey_.question.empty() && count >= kMostTimes) break;
      }
    });
    if (survey_.question.empty()) asking([&] { set_paces(rows); });
    for (Signal& signal : survey_.signals) signal.timing = timing_;
    survey_.source = fmt::format("{}{} row{}", count == most_rows ? "the first " : "", count,
                                 count == 1 ? "" : "s");
    survey_.finish();
    return std::move(survey_);
  }

 private:
  /// The first thing that the reader refuses is for the user to settle in the twin file.
  template <typename Step>
  void asking(const Step& step) {
    try {
      step();
    } catch (const InputError& error) {
      if (survey_.question.empty()) survey_.question = error.what();
    }
  }

  ingest::LogRows open_rows() {
    std::optional<ingest::TimeColumns> times;
    asking([&] { times = ingest::find_time_columns(table_, {}, {}); });
    if (times) {
      describe_times(times->main);
      return {table_, {}, {}};
    }
    if (survey_.question.find("no time column: ") != std::string::npos) {
      survey_.question.clear();
      survey_.warnings.emplace_back(
          "no column holds times, so the rows are taken to be 1 s apart; correct `time`");
      timing_ = {.kind = Timing::Kind::period,
                 .remark = "a guess: write the true period, or name a column"};
    }
    return {
        table_, {.kind = ingest::TimeSource::Kind::period, .period = std::chrono::seconds(1)}, {}};
  }

  void describe_times(std::size_t column) {
    const std::string& name = table_.header()[column];
    if (name.empty() || !is_utf8(name) || ingest::has_id(name)) return;
    timing_ = {.kind = Timing::Kind::field, .field = name};
    const auto cells = table_.first_cells(column);
    if (cells.empty() || ingest::read_time_header(name, table_.unit(column)).zone) return;
    const auto is_local = [&](ingest::DateOrder order) {
      const auto date = ingest::parse_written_date(cells.front(), order);
      return date && !date->offset;
    };
    if (std::ranges::any_of(ingest::kDateOrders, is_local))
      timing_.remark = R"(read as UTC; for local time, add a line such as zone = "Europe/Berlin")";
  }

  /// Those that a twin file can name. Their first cells show which are labels.
  void choose_columns(const ingest::LogRows& rows) {
    const std::vector<std::string>& header = table_.header();
    std::map<std::string_view, int> uses;
    for (const std::string& name : header) ++uses[name];
    bool trusts_id = false;
    for (std::size_t column = 0; column < header.size() && columns_.size() <= kMostSignals;
         ++column) {
      const std::string& name = header[column];
      if (name.empty() || uses[name] > 1 || rows.holds_time(column)) continue;
      const auto cells = table_.first_cells(column);
      const auto filled =
          std::ranges::find_if(cells, [](const auto& cell) { return !cell.empty(); });
      const std::string text = filled == cells.end() ? "" : *filled;
      const bool is_number = ingest::is_numeral(text);
      if (folded(name) == "id") trusts_id = has_repeats(cells);
      columns_.push_back(column);
      row_.leaves.push_back({.field = name,
                             .key = name,
                             .text = text,
                             .value = ingest::parse_value(is_number ? "0" : text)});
    }
    labels_ = find_labels(row_, trusts_id);
  }

  void add_row(ingest::LogRows& rows, std::size_t row) {
    for (std::size_t i = 0; i < columns_.size(); ++i)
      row_.leaves[i].text = table_.text(columns_[i]);
    const std::optional<Owner> owner = owner_of(row_, labels_, file_);
    if (survey_.question.empty())
      asking([&] { rows.take(series_(owner ? owner->asset + '\n' + owner->address.tag : "")); });
    for (std::size_t i = 0; owner && i < columns_.size(); ++i) {
      if (!labels_.leaves_free(row_, i)) continue;
      Signal* signal = signal_of(survey_, *owner, row_, labels_, i);
      if (signal == nullptr) continue;
      if (signal->unit.empty()) signal->unit = table_.unit(columns_[i]);
      const std::string& text = row_.leaves[i].text;
      ingest::Value value{ingest::Value::Kind::number, 0};
      asking([&] { value = ingest::parse_value(table_.plain_text(columns_[i])); });
      if (!signal->add(owner->asset, text, value) || signal->behaviour.count > kMostTimes) continue;
      rows_of_signal_[static_cast<std::size_t>(signal - survey_.signals.data())].push_back(row);
    }
  }

  void set_paces(ingest::LogRows& rows) {
    ingest::Log log;
    const std::vector<Time> times = rows.finish(log);
    if (timing_.kind == Timing::Kind::period) return;
    for (const auto& [signal, its_rows] : rows_of_signal_) {
      std::vector<Time> own;
      for (const std::size_t row : its_rows) own.push_back(times[row]);
      survey_.signals[signal].set_pace(std::move(own));
    }
  }

  ingest::CsvTable table_;
  Owner file_;
  Timing timing_;
  std::vector<std::size_t> columns_;  ///< Of each of the row's leaves.
  Record row_;
  Labels labels_;
  ingest::Numbering series_;
  std::map<std::size_t, std::vector<std::size_t>> rows_of_signal_;
  Survey survey_;
};

}  // namespace

Survey survey_table(ingest::InputFile file) { return TableSurveyor(std::move(file)).survey(); }

}  // namespace twind::survey
