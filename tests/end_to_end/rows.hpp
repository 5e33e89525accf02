#pragma once

#include <map>
#include <sstream>
#include <stdexcept>

#include "tests/end_to_end/twind_program.hpp"

namespace twind {

using Row = std::map<std::string, double>;
using Rows = std::vector<Row>;

inline std::vector<std::string> cells_of(const std::string& line, char mark) {
  std::vector<std::string> cells;
  std::istringstream stream(line);
  for (std::string cell; std::getline(stream, cell, mark);) cells.push_back(cell);
  return cells;
}

/// The CSV that a command prints. Throws unless it succeeds and has rows.
inline Rows rows_of(const RunResult& result) {
  const auto lines = cells_of(result.out, '\n');
  if (result.status != 0 || lines.size() < 2) throw std::runtime_error(result.err);
  const auto names = cells_of(lines[0], ',');
  Rows rows(lines.size() - 1);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto cells = cells_of(lines[row + 1], ',');
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i] != "id") rows[row][names[i]] = std::strtod(cells.at(i).c_str(), nullptr);
    }
  }
  return rows;
}

inline Rows simulate(const std::string& arguments, std::string_view input = {}) {
  const RunResult result = run_twind(cells_of("simulate " + arguments, ' '), input);
  EXPECT_EQ(result.err.find("warning"), std::string::npos) << result.err;
  return rows_of(result);
}

inline Row last(const std::string& arguments) { return simulate(arguments).back(); }

}  // namespace twind
