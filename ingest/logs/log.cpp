#include "ingest/logs/log.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "ingest/logs/log_rows.hpp"
#include "ingest/logs/mixed_tag_detector.hpp"

namespace twind::ingest {
namespace {

/// Digits that a double would change: 007, or more than it holds.
bool is_code(std::string_view cell) {
  return cell.size() > 1 && cell.find_first_not_of("0123456789") == std::string_view::npos &&
         (cell.front() == '0' || cell.size() > std::numeric_limits<double>::digits10);
}

std::vector<std::size_t> columns_named(const CsvTable& table, const LogRequest& request) {
  std::vector<std::size_t> columns;
  columns.reserve(request.columns.size() + 1);
  for (const std::string& name : request.columns) columns.push_back(table.column(name));
  if (!request.id_column.empty()) columns.push_back(table.column(request.id_column));
  return columns;
}

class LogBuilder {
 public:
  LogBuilder(CsvTable& table, const LogRequest& request)
      : table_(table),
        request_(request),
        columns_(columns_named(table, request)),
        rows_(table, request.time, columns_),
        tags_(table, rows_, columns_, columns_) {
    if (request.keep_text && request.time.kind != TimeSource::Kind::period)
      tag_columns_ = tag_columns(table);
    log_.names = request.columns;
    log_.columns.resize(request.columns.size());
  }

  Log read() {
    while (rows_.next()) add_row();
    tags_.refuse_mixture();
    log_.times = rows_.finish(log_);
    if (!request_.id_column.empty()) log_.ids = series_.texts();
    sort_by_time(log_);
    return std::move(log_);
  }

 private:
  void add_row() {
    require_room(table_, (row_ + 1) * (log_.columns.size() + 1));
    const std::uint32_t series = series_of_row();
    const Time time = rows_.take(series);
    const bool may_mix = !request_.keep_text && !tags_.idle();
    for (std::size_t i = 0; i < log_.columns.size(); ++i) {
      const double cell = log_.columns[i].emplace_back(value(i));
      if (may_mix && !std::isnan(cell)) tags_.see(std::uint64_t{series} << 32 | i, time);
    }
    ++row_;
  }

  std::uint32_t series_of_row() {
    if (!request_.id_column.empty()) {
      return log_.id_of_row.emplace_back(series_(id_in(table_, columns_.back())));
    }
    std::string tags;
    for (const std::size_t column : tag_columns_) tags.append(table_.text(column)).push_back('\n');
    return tags.empty() ? 0 : series_(tags);
  }

  double value(std::size_t index) {
    const std::size_t column = columns_[index];
    if (!request_.keep_text) return table_.number(column);
    const std::string_view text = table_.text(column);
    if (is_numeral(text) && !is_code(text)) return table_.number(column);
    if (!text.empty()) log_.texts.push_back({row_, index, std::string(text)});
    return std::numeric_limits<double>::quiet_NaN();
  }

  CsvTable& table_;
  const LogRequest& request_;
  std::vector<std::size_t> columns_;  ///< Those of the request, and then that of the ids.
  LogRows rows_;
  MixedTagDetector tags_;
  std::vector<std::size_t> tag_columns_;
  Numbering series_;
  std::size_t row_ = 0;
  Log log_;
};

}  // namespace

Log read_log(CsvTable& table, const LogRequest& request) {
  return LogBuilder(table, request).read();
}

Log read_log(InputFile file, const LogRequest& request) {
  std::vector<std::string> expected = request.columns;
  expected.push_back(request.time.field);
  expected.push_back(request.id_column);
  CsvTable table(std::move(file), expected);
  return read_log(table, request);
}

}  // namespace twind::ingest
