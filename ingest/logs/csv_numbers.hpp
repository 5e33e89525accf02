#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace twind::ingest {

/// Whether a cell is digits, with either decimal mark and perhaps in groups of three.
bool is_numeral(std::string_view cell);

/// A cell as a number, where the rest of its table is not at hand: a comma is a decimal mark only
/// if it cannot be anything else. NaN if it is no number.
double any_number(std::string_view cell);

/// Learns a table's decimal marks from the cells that can be read in only one way, and uses them on
/// those, such as 1.234, that can be read in two.
class CsvNumbers {
 public:
  /// `stated` is the user's decimal mark, or 0.
  CsvNumbers(char separator, std::size_t columns, char stated)
      : separator_(separator), stated_(stated), columns_(columns) {}

  /// A numeral with a decimal point and no groups; any other cell as it is. Empty if the table has
  /// not settled what the numeral means, or the stated mark does not fit it. Valid until the next
  /// call.
  std::optional<std::string_view> plain(std::size_t column, std::string_view cell);

  /// Takes note of a cell that lies ahead.
  void preview(std::size_t column, std::string_view cell);

 private:
  struct Marks {
    bool point = false;
    bool comma = false;
    bool grouped = false;  ///< The other mark has been seen to group digits.
    char assumed = 0;      ///< The decimal mark that a doubtful cell was read with.
  };

  /// Fills `as_point_` and `as_comma_`, each empty if the cell cannot be read in that way.
  void study(Marks& marks, std::string_view cell);
  /// The decimal mark for a cell whose only mark is `written`; 0 if that is open.
  char settle(const Marks& marks, char written) const;

  char separator_;
  char stated_;
  std::vector<Marks> columns_;
  Marks table_;
  std::string as_point_;
  std::string as_comma_;
};

}  // namespace twind::ingest
