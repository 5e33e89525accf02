#include "ingest/logs/row_picker.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "ingest/topics/topic_pattern.hpp"

namespace twind::ingest {
namespace {

void append_to_key(std::string& key, double number) {
  const auto bytes = std::bit_cast<std::array<char, sizeof number>>(number + 0.0);  // -0 is 0.
  key.append(bytes.data(), bytes.size());
}

void append_to_key(std::string& key, std::string_view text) {
  append_to_key(key, static_cast<double>(text.size()));
  key += text;
}

}  // namespace

void RowPicker::add(const std::vector<CellTest>& where) {
  std::vector<Part> parts;
  std::string key;
  for (const auto& [column, condition] : where) {
    const std::string_view text = condition.text();
    if (!condition.is_text()) {
      parts.push_back({column, Part::Kind::number});
      append_to_key(key, condition.number());
    } else if (const std::size_t mark = text.find(kIdMark); mark != std::string::npos) {
      parts.push_back({column, Part::Kind::pattern, mark, text.size() - mark - kIdMark.size()});
      key += fill_id(text, "");
    } else {
      parts.push_back({column});
      append_to_key(key, text);
    }
  }
  auto index = std::ranges::find(indexes_, parts, &Index::parts);
  if (index == indexes_.end()) index = indexes_.insert(index, {parts});
  index->entries[key].push_back(count_++);
}

const std::vector<std::uint32_t>& RowPicker::fitting(const CsvTable& table) {
  fitting_.clear();
  for (const Index& index : indexes_) {
    if (!make_key(index, table)) continue;
    const auto found = index.entries.find(key_);
    if (found == index.entries.end()) continue;
    fitting_.insert(fitting_.end(), found->second.begin(), found->second.end());
  }
  return fitting_;
}

bool RowPicker::make_key(const Index& index, const CsvTable& table) {
  key_.clear();
  for (const Part& part : index.parts) {
    const std::string_view cell = table.text(part.column);
    if (part.kind == Part::Kind::text) {
      append_to_key(key_, cell);
    } else if (part.kind == Part::Kind::number) {
      const double number = any_number(cell);
      if (std::isnan(number)) return false;
      append_to_key(key_, number);
    } else {
      if (cell.size() <= part.before + part.after) return false;
      key_.append(cell.substr(0, part.before)).append(cell.substr(cell.size() - part.after));
    }
  }
  return true;
}

}  // namespace twind::ingest
