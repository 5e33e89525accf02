#include "service/offline/csv_history.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/core.h>

#include "ingest/topics/topic_pattern.hpp"
#include "service/fleet/fleet.hpp"
#include "service/offline/csv_columns.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

/// Keeps the first of equal samples, as a live twin does. All have one stamp, and are in order.
void drop_duplicates(std::vector<Accepted>& samples) {
  const auto signal_of = [](const Accepted& a) { return std::pair(a.twin, a.sample.signal); };
  if (std::ranges::adjacent_find(samples, {}, signal_of) == samples.end()) return;
  std::set<std::tuple<std::uint32_t, std::uint32_t, double>> seen;
  std::erase_if(samples, [&](const Accepted& next) {
    return !seen.emplace(next.twin, next.sample.signal, next.sample.value).second;
  });
}

class CsvHistory final : public History {
 public:
  CsvHistory(const TwinSpec& spec, ingest::CsvTable& table, const std::string& id, Signals signals)
      : spec_(spec) {
    name = table.place().file;
    CsvColumns columns = match_columns(spec, table, id, signals);
    uses_ = std::move(columns.uses);
    stand_ins_ = std::move(columns.stand_ins);
    warnings = std::move(columns.warnings);
    if (columns.picks.empty()) {
      log_ = ingest::read_log(table, columns.request);
      if (!columns.owners.empty()) log_.ids = std::move(columns.owners);
    } else {
      ingest::LongLog read = ingest::read_long_log(table, columns.request, columns.picks);
      log_ = std::move(read.log);
      log_.names = std::move(columns.request.columns);
      report_misses(read.misses);
    }
    notes = std::move(log_.notes);
    plain_seconds = log_.plain_seconds;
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
  /// A signal with no row is as one with no column.
  void report_misses(const std::vector<std::string>& misses) {
    for (std::size_t pick = 0; pick < misses.size(); ++pick) {
      const Channel& channel = spec_.blueprint->channels[uses_[pick].signal];
      if (misses[pick].empty() || (channel.optional && log_.rows() > 0)) continue;
      const std::string fault = Place{name}.say(
          fmt::format("for the `where` of {}, {}", in_quotes(channel.name), misses[pick]));
      if (!channel.reference || log_.rows() == 0) throw InputError(fault);
      warnings.push_back(fault);
    }
  }

  /// A single asset takes the rows that bear its id, or all of them if they bear one other.
  const std::string& claim_rows() {
    const std::string& id = spec_.assets.front().id;
    if (std::ranges::find(log_.ids, id) != log_.ids.end()) return id;
    if (log_.ids.size() > 1) {
      throw InputError({name}, fmt::format("it has the rows of {} assets, and none has the id {}; "
                                           "set id = {} in the twin file, or for a twin of each, "
                                           R"(id = {{ field = "id" }})",
                                           log_.ids.size(), in_quotes(id), in_quotes(log_.ids[0])));
    }
    warnings.push_back(Place{name}.say(
        fmt::format("no row has the id {}, so every row is taken to be its", in_quotes(id))));
    log_.ids = {id};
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
    std::map<std::string_view, const Asset*> listed;
    for (const Asset& asset : spec_.assets) listed.emplace(asset.id, &asset);
    std::string_view stranger;
    for (const auto& [id, owner] : owners) {
      if (!ingest::valid_id(id)) {
        throw InputError({name}, fmt::format("bad id {}: {}", in_quotes(id), ingest::kIdHelp));
      }
      if (listed.empty() || listed.contains(id)) {
        twin_of_owner_[owner] = static_cast<std::uint32_t>(twins.size());
        twins.push_back(listed.empty() ? Asset{std::string(id)} : *listed[id]);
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

  /// In place. What is missing becomes NaN.
  void convert_readings() {
    std::vector<bool> read(uses_.size()), usable(uses_.size());
    for (std::size_t column = 0; column < log_.columns.size(); ++column) {
      for (std::size_t row = 0; row < log_.rows(); ++row) {
        const std::size_t use = use_of(column, row);
        double& cell = log_.columns[column][row];
        cell = spec_.sources[uses_[use].signal].value_of(cell);
        read[use] = true;
        if (std::isfinite(cell)) usable[use] = true;
      }
    }
    for (std::size_t use = 0; use < uses_.size(); ++use) {
      if (usable[use] || !read[use]) continue;
      warnings.push_back(Place{name}.say(
          fmt::format("the column {} has no usable value for {}", in_quotes(log_.names[use]),
                      in_quotes(spec_.blueprint->channels[uses_[use].signal].name))));
    }
  }

  std::size_t use_of(std::size_t column, std::size_t row) const {
    return log_.origins.empty() ? column : log_.origins[row].pick;
  }

  void add_row(std::size_t row, std::vector<Accepted>& samples, Counts& tally) const {
    const std::int64_t before = tally.samples;
    for (std::size_t column = 0; column < log_.columns.size(); ++column) {
      const CsvColumns::Use use = uses_[use_of(column, row)];
      const auto twin = twin_of_owner_[log_.id_of_row.empty() ? use.owner : log_.id_of_row[row]];
      if (!twin) continue;
      ++tally.samples;
      if (const double value = log_.columns[column][row]; std::isfinite(value)) {
        const SampleKind kind = spec_.blueprint->channels[use.signal].kind;
        samples.push_back({{log_.times[row], kind, use.signal, value}, *twin});
      } else {
        ++tally.missing;
      }
    }
    const bool same_message =
        row > 0 && !log_.origins.empty() && log_.origins[row].row == log_.origins[row - 1].row;
    if (tally.samples > before && !same_message) ++tally.messages;
  }

  /// To samples that have one stamp, and are in order.
  void add_stand_ins(std::vector<Accepted>& samples) const {
    for (std::size_t i = 0, read = samples.size(); i < read; ++i) {
      const auto [sample, twin, late] = samples[i];
      if (i > 0 && samples[i - 1].twin == twin) continue;
      for (const Ahead* ahead : stand_ins_) {
        const bool interpolated = spec_.blueprint->channels[ahead->channel].interpolated;
        if (const auto value = ahead->timetable.at(sample.time, interpolated))
          samples.push_back({{sample.time, SampleKind::input, ahead->channel, *value}, twin});
      }
    }
    std::ranges::stable_sort(samples, goes_first);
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
      if (!stand_ins_.empty()) add_stand_ins(samples);
      play_sorted(samples, visit);
    }
    tally.duplicate = tally.samples - tally.missing - tally.accepted;
    return tally;
  }

  const TwinSpec& spec_;
  ingest::Log log_;  ///< Its `ids` are the owners, also where they come from no column.
  std::vector<CsvColumns::Use> uses_;
  std::set<const Ahead*> stand_ins_;
  std::vector<std::optional<std::uint32_t>> twin_of_owner_;
};

}  // namespace

std::unique_ptr<History> read_csv_history(const TwinSpec& spec, ingest::InputFile log,
                                          const std::string& id, Signals signals) {
  ingest::CsvTable table(std::move(log), expected_columns(spec),
                         {spec.sources.front().decimal_mark});
  return std::make_unique<CsvHistory>(spec, table, id, signals);
}

}  // namespace twind::service
