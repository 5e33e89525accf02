#include "tools/offline/csv_history.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/core.h>

#include "ingest/topic_pattern.hpp"
#include "service/fleet.hpp"
#include "sim_core/text.hpp"
#include "tools/offline/csv_columns.hpp"

namespace twind {
namespace {

/// Keeps the first of samples that are equal. All have one stamp, and are in order.
void drop_duplicates(std::vector<Accepted>& samples) {
  const auto signal_of = [](const Accepted& a) { return std::pair(a.twin, a.sample.signal); };
  if (std::ranges::adjacent_find(samples, {}, signal_of) == samples.end()) return;
  std::set<std::tuple<std::uint32_t, std::uint32_t, double>> seen;
  std::size_t kept = 0;
  for (const Accepted& next : samples) {
    const bool is_new = seen.emplace(next.twin, next.sample.signal, next.sample.value).second;
    if (is_new) samples[kept++] = next;
  }
  samples.resize(kept);
}

class CsvHistory final : public History {
 public:
  CsvHistory(const TwinSpec& spec, CsvTable& table, const std::string& id) : spec_(spec) {
    name = table.place().file;
    CsvColumns columns = match_columns(spec, table, id);
    log_ = read_log(table, columns.request);
    uses_ = std::move(columns.uses);
    statuses_ = columns.statuses;
    warnings = std::move(columns.warnings);
    plain_seconds = log_.plain_seconds;
    if (!columns.owners.empty()) log_.ids = std::move(columns.owners);
    choose_twins(spec.fleet ? id : claim_rows());
    convert_readings();
    counts = scan([&](std::span<const Accepted> samples) {
      first = std::min(first, samples.front().sample.time);
      last = samples.front().sample.time;
    });
    if (counts.accepted == 0) {
      throw InputError({name},
                       "no usable sample: every cell of the twin's signals is empty, "
                       "a missing value or listed as `invalid`");
    }
  }

  void play(const Visitor& visit) const override { scan(visit); }

 private:
  /// A single asset takes the rows that bear its id. If none do, the column is no concern of ours.
  const std::string& claim_rows() {
    const std::string& id = spec_.assets.front().id;
    if (std::ranges::find(log_.ids, id) == log_.ids.end()) {
      warnings.push_back(Place{name}.say(
          fmt::format("no row has the id {}, so every row is taken to be its", in_quotes(id))));
      log_.ids = {id};
      log_.id_of_row = {};
    }
    return id;
  }

  void choose_twins(const std::string& wanted) {
    std::map<std::string_view, std::size_t> owners;
    for (std::size_t owner = 0; owner < log_.ids.size(); ++owner) {
      if (wanted.empty() || log_.ids[owner] == wanted) owners.emplace(log_.ids[owner], owner);
    }
    if (owners.empty()) {
      throw InputError({name}, fmt::format("no row has the id {}; {}", in_quotes(wanted),
                                           suggest(wanted, log_.ids)));
    }
    if (owners.size() > kMostTwins) {
      throw InputError({name}, fmt::format("{} ids are more than the {} twins of one run; split "
                                           "the log, or pick one with --id",
                                           owners.size(), kMostTwins));
    }
    twin_of_owner_.resize(log_.ids.size());
    std::string_view stranger;
    for (const auto& [id, owner] : owners) {
      if (!valid_id(id)) {
        throw InputError({name}, fmt::format("bad id {}: {}", in_quotes(id), kIdHelp));
      }
      if (auto asset = find_asset(spec_, id)) {
        twin_of_owner_[owner] = static_cast<std::uint32_t>(twins.size());
        twins.push_back(std::move(*asset));
      } else {
        stranger = id;
      }
    }
    if (stranger.empty()) return;
    const std::string fault = Place{name}.say(
        fmt::format("{} of its {} ids, such as {}, are not among the `assets` of {}",
                    owners.size() - twins.size(), owners.size(), in_quotes(stranger), spec_.file));
    if (twins.empty()) throw InputError(fault + "; add them there");
    warnings.push_back(fault + ", and are left out");
  }

  /// In place, with the arithmetic of the decoder. What is missing is no longer finite.
  void convert_readings() {
    for (std::size_t column = 0; column < uses_.size(); ++column) {
      const Source& source = spec_.sources[uses_[column].signal];
      for (double& cell : log_.columns[column]) {
        const bool invalid = std::ranges::find(source.invalid, cell) != source.invalid.end();
        cell = invalid ? kNoValue : cell * source.scale + source.offset;
      }
      if (std::ranges::none_of(log_.columns[column], [](double x) { return std::isfinite(x); })) {
        warnings.push_back(Place{name}.say(
            fmt::format("the column {} has no usable value", in_quotes(log_.names[column]))));
      }
    }
  }

  void add_row(std::size_t row, std::vector<Accepted>& samples, Counts& tally) const {
    const auto add = [&](CsvColumns::Use use, double value) {
      const auto twin = twin_of_owner_[log_.id_of_row.empty() ? use.owner : log_.id_of_row[row]];
      if (!twin) return;
      ++tally.samples;
      if (std::isfinite(value)) {
        const SampleKind kind = spec_.blueprint->channels[use.signal].kind;
        samples.push_back({{log_.times[row], kind, use.signal, value}, *twin});
      } else {
        ++tally.missing;
      }
    };
    const std::int64_t before = tally.samples;
    for (std::size_t column = 0; column < uses_.size(); ++column) {
      add(uses_[column], log_.columns[column][row]);
    }
    if (statuses_) {
      const double signal = log_.columns[uses_.size()][row];
      if (std::isnan(signal)) {
        add({}, kNoValue);
      } else {
        add({static_cast<std::uint32_t>(signal)}, log_.columns.back()[row]);
      }
    }
    if (tally.samples > before) ++tally.messages;
  }

  Counts scan(const Visitor& visit) const {
    Counts tally;
    std::vector<Accepted> samples;
    for (std::size_t row = 0; row < log_.rows();) {
      const Time time = log_.times[row];
      samples.clear();
      for (; row < log_.rows() && log_.times[row] == time; ++row) add_row(row, samples, tally);
      if (!std::ranges::is_sorted(samples, goes_first)) {
        std::ranges::stable_sort(samples, goes_first);
      }
      drop_duplicates(samples);
      tally.accepted += std::ssize(samples);
      play_sorted(samples, visit);
    }
    tally.duplicate = tally.samples - tally.missing - tally.accepted;
    return tally;
  }

  const TwinSpec& spec_;
  Log log_;  ///< Its `ids` are the owners, also where they come from no column.
  std::vector<CsvColumns::Use> uses_;
  bool statuses_ = false;
  std::vector<std::optional<std::uint32_t>> twin_of_owner_;
};

}  // namespace

std::unique_ptr<History> read_csv_history(const TwinSpec& spec, InputFile log,
                                          const std::string& id) {
  CsvTable table(std::move(log), expected_columns(spec));
  return std::make_unique<CsvHistory>(spec, table, id);
}

}  // namespace twind
