#include "service/store/codec.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "service/store/blob.hpp"

namespace twind::service {
namespace {

constexpr int kDeepestRecord = 32;

// A kind is stored as its place in one of these lists, so they may only grow at their ends.
constexpr std::array kStoredSampleKinds{SampleKind::input, SampleKind::sensor, SampleKind::setting};
constexpr std::array kStoredNoticeKinds{
    NoticeKind::dropout,   NoticeKind::recovered, NoticeKind::mismatch,  NoticeKind::sensor_fault,
    NoticeKind::reset,     NoticeKind::clock,     NoticeKind::overrun,   NoticeKind::alarm,
    NoticeKind::cleared,   NoticeKind::model,     NoticeKind::retracted, NoticeKind::behind,
    NoticeKind::caught_up, NoticeKind::diagnosis, NoticeKind::failed,    NoticeKind::repaired};
using StoredValue = std::variant<Record::Fields, double, std::int64_t, std::string, Record::Numbers,
                                 Record::Wholes, Record::Words>;
static_assert(std::is_same_v<StoredValue, Record::Value>);

template <typename Kind, std::size_t Size>
void put_kind(BlobWriter& out, const std::array<Kind, Size>& kinds, Kind kind) {
  out.count(static_cast<std::size_t>(std::ranges::find(kinds, kind) - kinds.begin()));
}

template <typename Kind, std::size_t Size>
Kind take_kind(BlobReader& in, const std::array<Kind, Size>& kinds) {
  return kinds[in.count_below(Size)];
}

bool take_truth(BlobReader& in) { return in.count_below(2) == 1; }

void put_samples(BlobWriter& out, const std::vector<Sample>& samples) {
  out.count(samples.size());
  for (const Sample& sample : samples) {
    out.put(sample.time);
    put_kind(out, kStoredSampleKinds, sample.kind);
    out.count(sample.signal);
    out.put(sample.value);
  }
}

std::vector<Sample> take_samples(BlobReader& in) {
  std::vector<Sample> samples(in.length());
  for (Sample& sample : samples) {
    in.get(sample.time);
    sample.kind = take_kind(in, kStoredSampleKinds);
    sample.signal = static_cast<std::uint32_t>(in.count_below(std::uint64_t{1} << 32));
    in.get(sample.value);
  }
  return samples;
}

void put_record(BlobWriter& out, const Record& record) {
  out.put(record.name);
  out.count(record.value.index());
  std::visit(
      [&]<typename T>(const T& value) {
        if constexpr (std::is_same_v<T, Record::Fields>) {
          out.count(value.size());
          for (const Record& field : value) put_record(out, field);
        } else {
          out.put(value);
        }
      },
      record.value);
}

Record take_record(BlobReader& in, int depth) {
  static const std::array<StoredValue, std::variant_size_v<StoredValue>> kBlanks{
      Record::Fields(), 0.0, std::int64_t{0}, std::string(), Record::Numbers(), Record::Wholes(),
      Record::Words()};
  if (depth > kDeepestRecord) throw Damage("a record nests too deep");
  Record record{in.take<std::string>(), kBlanks[in.count_below(kBlanks.size())]};
  std::visit(
      [&]<typename T>(T& value) {
        if constexpr (std::is_same_v<T, Record::Fields>) {
          value.resize(in.length());
          for (Record& field : value) field = take_record(in, depth + 1);
        } else {
          in.get(value);
        }
      },
      record.value);
  return record;
}

using RowsOfNumbers = std::vector<std::vector<double>>;

/// A column that never changes, as a fixed parameter's, is written once.
void put_column(BlobWriter& out, const RowsOfNumbers& rows, std::size_t column) {
  const auto bits = [&](const auto& row) { return std::bit_cast<std::uint64_t>(row[column]); };
  const bool varies = std::ranges::adjacent_find(rows, std::not_equal_to(), bits) != rows.end();
  out.count(varies ? 1 : 0);
  for (std::size_t i = 0; i < (varies ? rows.size() : 1); ++i) out.put(rows[i][column]);
}

void append_stored_column(BlobReader& in, RowsOfNumbers& rows) {
  const bool varies = take_truth(in);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i].push_back(varies || i == 0 ? in.take<double>() : rows[0].back());
  }
}

}  // namespace

std::string encode_twin(std::int64_t batch, const Snapshot& snapshot) {
  BlobWriter out;
  out.put(batch);
  out.put(snapshot.id);
  out.put(snapshot.time);
  put_record(out, snapshot.record);
  put_samples(out, snapshot.journal);
  return out.seal();
}

StoredTwin decode_twin(std::string_view blob) {
  BlobReader in(blob);
  StoredTwin twin{in.take<std::int64_t>(),
                  {in.take<std::string>(), in.take<Time>(), take_record(in, 0), take_samples(in)}};
  in.finish();
  return twin;
}

std::string encode_log(const std::vector<LoggedSamples>& log) {
  BlobWriter out;
  out.count(log.size());
  for (const LoggedSamples& logged : log) {
    out.put(logged.id);
    put_samples(out, logged.samples);
  }
  return out.seal();
}

std::vector<LoggedSamples> decode_log(std::string_view blob) {
  BlobReader in(blob);
  std::vector<LoggedSamples> log(in.length());
  for (LoggedSamples& logged : log) logged = {in.take<std::string>(), take_samples(in)};
  in.finish();
  return log;
}

std::string encode_past(const PastChunk& chunk) {
  BlobWriter out;
  out.put(chunk.rows.times);
  out.count(chunk.quantities->size());
  for (std::size_t i = 0; i < chunk.quantities->size(); ++i) {
    const Quantity& quantity = (*chunk.quantities)[i];
    out.put(quantity.name);
    out.put(quantity.unit);
    out.put(quantity.words);
    put_column(out, chunk.rows.values, i);
    put_column(out, chunk.rows.sd, i);
  }
  return out.seal();
}

PastChunk decode_past(std::string_view blob) {
  BlobReader in(blob);
  PastRows rows;
  in.get(rows.times);
  if (rows.times.empty()) throw Damage("a record of history is empty");
  rows.values.resize(rows.times.size());
  rows.sd.resize(rows.times.size());
  auto quantities = std::make_shared<std::vector<Quantity>>(in.length());
  for (Quantity& quantity : *quantities) {
    in.get(quantity.name);
    in.get(quantity.unit);
    in.get(quantity.words);
    append_stored_column(in, rows.values);
    append_stored_column(in, rows.sd);
    const auto wordless = [words = static_cast<double>(quantity.words.size())](const auto& row) {
      return words > 0 && (row.back() < 0 || row.back() >= words);
    };
    if (std::ranges::any_of(rows.values, wordless)) throw Damage("a stored status has no name");
  }
  in.finish();
  return {std::move(quantities), std::move(rows)};
}

std::string encode_event(const Notice& notice) {
  BlobWriter out;
  out.put(notice.time);
  put_kind(out, kStoredNoticeKinds, notice.kind);
  out.put(notice.subject);
  out.put(notice.message);
  out.count(notice.undoes ? 1 : 0);
  if (notice.undoes) put_kind(out, kStoredNoticeKinds, *notice.undoes);
  if (notice.kind == NoticeKind::diagnosis) out.count(notice.causes.size());
  for (const Cause& cause : notice.causes) {
    out.put(cause.name);
    out.put(cause.probability);
    out.count(cause.change ? 1 : 0);
    if (!cause.change) continue;
    for (const double number : {cause.change->from, cause.change->to, cause.change->sd})
      out.put(number);
    out.put(cause.change->since);
    out.put(cause.change->since + cause.change->over);
  }
  return out.seal();
}

Notice decode_event(std::string_view blob) {
  BlobReader in(blob);
  Notice notice{in.take<Time>(), take_kind(in, kStoredNoticeKinds), in.take<std::string>(),
                in.take<std::string>()};
  if (take_truth(in)) notice.undoes = take_kind(in, kStoredNoticeKinds);
  if (notice.kind == NoticeKind::diagnosis) notice.causes.resize(in.length());
  for (Cause& cause : notice.causes) {
    cause = {in.take<std::string>(), in.take<double>()};
    if (!take_truth(in)) continue;
    Cause::Change change{in.take<double>(), in.take<double>(), in.take<double>(), in.take<Time>()};
    change.over = in.take<Time>() - change.since;
    cause.change = change;
  }
  in.finish();
  return notice;
}

std::string encode_clock(const StoredClock& clock) {
  BlobWriter out;
  out.put(clock.batch);
  out.put(clock.now);
  out.put(clock.skew.count());
  return out.seal();
}

StoredClock decode_clock(std::string_view blob) {
  BlobReader in(blob);
  const StoredClock clock{in.take<std::int64_t>(), in.take<Time>(),
                          Duration(in.take<std::int64_t>())};
  in.finish();
  return clock;
}

std::string encode_filters(const std::vector<std::string>& filters) {
  BlobWriter out;
  out.put(filters);
  return out.seal();
}

std::vector<std::string> decode_filters(std::string_view blob) {
  BlobReader in(blob);
  auto filters = in.take<std::vector<std::string>>();
  in.finish();
  return filters;
}

}  // namespace twind::service
