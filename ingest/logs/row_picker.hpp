#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "ingest/logs/csv_table.hpp"
#include "ingest/payload/source.hpp"

namespace twind::ingest {

/// One entry of `where`, with the column that it tests.
struct CellTest {
  std::size_t column = 0;
  Condition condition{};
};

/// Finds which of many `where` a row fits. Those that test the same columns in the same way share a
/// hash table, so the cost of a row does not grow with their number.
class RowPicker {
 public:
  /// Each has the next number, from 0. Text with {id} fits any id.
  void add(const std::vector<CellTest>& where);

  /// The numbers of those that the current row fits. Valid until the next call.
  const std::vector<std::uint32_t>& fitting(const CsvTable& table);

 private:
  /// How a cell becomes a part of a key.
  struct Part {
    enum class Kind { text, pattern, number };

    std::size_t column = 0;
    Kind kind = Kind::text;
    std::size_t before = 0;  ///< The bytes of a pattern before {id},
    std::size_t after = 0;   ///< and after it.

    bool operator==(const Part&) const = default;
  };

  struct Index {
    std::vector<Part> parts{};
    std::unordered_map<std::string, std::vector<std::uint32_t>> entries{};
  };

  bool make_key(const Index& index, const CsvTable& table);

  std::vector<Index> indexes_;
  std::uint32_t count_ = 0;
  std::string key_;
  std::vector<std::uint32_t> fitting_;
};

}  // namespace twind::ingest
