#pragma once

/// The keys of twin and model files that bear on a CSV file's numbers.

#include <cstddef>
#include <string_view>

namespace twind::ingest {
class CsvTable;
}  // namespace twind::ingest

namespace twind::service {

class TomlValue;

/// The table's `decimal` key; 0 if it has none.
char read_decimal_mark(const TomlValue& table);

/// Throws InputError if `written`, which a column gives as the unit of its numbers, is another unit
/// of the same kind as `expected`. `key` is the one that would state it.
void require_unit(const ingest::CsvTable& table, std::size_t column, std::string_view written,
                  std::string_view expected, std::string_view key);

/// The same for the unit in a column's row of units, or in its name: "speed (rpm)", "speed in rpm",
/// "speed/rpm", and with `suffix`, "speed_rpm".
void require_header_unit(const ingest::CsvTable& table, std::size_t column,
                         std::string_view expected, std::string_view key, bool suffix = true);

}  // namespace twind::service
