#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "ingest/logs/log_rows.hpp"

namespace twind::ingest {

/// Finds out whether the readings that one signal gets from a log are plainly those of several
/// tags, as in a long-form log that is read without `where`.
class MixedTagDetector {
 public:
  /// Watches the columns that may hold tags, other than the time and those `taken`. `values` are
  /// the columns of readings. The table must outlive this object.
  MixedTagDetector(const CsvTable& table, const LogRows& rows, std::span<const std::size_t> taken,
                   std::span<const std::size_t> values);

  bool idle() const { return candidates_.empty(); }

  /// The current row has a reading for the `stream`: a number for one signal of one asset.
  void see(std::uint64_t stream, Time time);

  /// After the last row. Throws InputError, which gives the `where` to write.
  void refuse_mixture() const;

 private:
  /// The times between which rows lie.
  struct Extent {
    Time first = kNever;
    Time last = kDawn;

    void add(Time time);
    double seconds() const { return to_seconds(last - first); }
  };

  struct Stream {
    std::uint32_t label = 0;
    Time time{};
    Extent all{};
    std::unordered_map<std::uint32_t, Extent> labels{};
  };

  /// A column, and how its labels change from one reading of a stream to the next.
  struct Candidate {
    std::size_t column = 0;
    Numbering labels{};
    std::unordered_map<std::uint64_t, Stream> streams{};
    std::size_t entries = 0;  ///< In all streams' `labels`.
    std::size_t readings = 0;
    std::size_t changes = 0;
    std::size_t returns = 0;       ///< Changes to a label that the stream has had.
    std::size_t tied_changes = 0;  ///< Changes with no step in time.
    bool has_blanks = false;
    std::string one{}, other{};  ///< The first change.
  };

  bool mixes(const Candidate& candidate) const;

  const CsvTable& table_;
  std::vector<Candidate> candidates_;
  bool generic_values_ = false;  ///< The readings are in a column with a name such as "value".
};

/// The columns whose names say that they hold tags or ids, but for ids that only number the rows.
std::vector<std::size_t> tag_columns(const CsvTable& table);

}  // namespace twind::ingest
