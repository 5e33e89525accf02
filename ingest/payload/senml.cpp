#include "ingest/payload/senml.hpp"

#include <cmath>
#include <optional>

#include "ingest/clocks/stamp.hpp"
#include "ingest/payload/decimal.hpp"
#include "ingest/payload/document_builder.hpp"

namespace twind::ingest {
namespace {

/// A time below 2^28 s counts from now.
constexpr double kFirstAbsoluteTime = 0x1p28;

/// The labels of one record.
struct SenmlRecord {
  using Label = std::optional<JsonDocument::Node>;

  SenmlRecord(const JsonDocument& pack, JsonDocument::Node record) {
    for (auto node = record + 1; node != pack.after(record); node = pack.after(node)) {
      const std::string_view key = pack.key(node);
      if (key == "bn") base_name = node;
      if (key == "bt") base_time = node;
      if (key == "bv") base_value = node;
      if (key == "bs") base_sum = node;
      if (key == "bu") base_unit = node;
      if (key == "vd") data = node;
      if (key == "n") name = node;
      if (key == "t") time = node;
      if (key == "s") sum = node;
      if (key == "v" || key == "vb" || key == "vs") value = node;
    }
  }

  /// Takes the bases that it lacks from the record before.
  void inherit(const SenmlRecord& last) {
    if (!base_name) base_name = last.base_name;
    if (!base_time) base_time = last.base_time;
    if (!base_value) base_value = last.base_value;
    if (!base_unit) base_unit = last.base_unit;
    if (!base_sum) base_sum = last.base_sum;
  }

  Label base_name, base_time, base_value, base_sum, base_unit, name, time, value, sum, data;
};

class SenmlResolver {
 public:
  SenmlResolver(const JsonDocument& pack, Time arrival, DocumentBuilder& out)
      : pack_(pack), arrival_(arrival), out_(out) {}

  /// The last of two members with one key counts. So names come first, and the labels after them.
  bool add(JsonDocument::Node node, const SenmlRecord& record) {
    if (!out_.open(JsonDocument::Kind::object) || !add_by_name(record)) return false;
    const std::string stamp = stamp_of(record);
    if (!stamp.empty() && !add_stamp("timestamp", stamp)) return false;
    if (record.base_name && !add_sum("bn", *record.base_name, {})) return false;
    if (record.base_unit && !add_sum("u", *record.base_unit, {})) return false;
    for (auto label = node + 1; label != pack_.after(node); label = pack_.after(label)) {
      const std::string_view key = pack_.key(label);
      if (!add_sum(key, label,
                   key == "v"   ? record.base_value
                   : key == "s" ? record.base_sum
                                : std::nullopt)) {
        return false;
      }
    }
    // As a date, which no signal can take for the value of a record that is named "t".
    const std::optional<Stamp> time = record.base_time ? parse_stamp(stamp, {}) : std::nullopt;
    return (!time || add_stamp("t", format_time(time->time))) && out_.close();
  }

 private:
  std::string_view text_of(SenmlRecord::Label label) const {
    return label ? pack_.text(*label) : "";
  }

  bool add_by_name(const SenmlRecord& record) {
    const SenmlRecord::Label value = record.value ? record.value : record.sum;
    if (!value) return true;
    const SenmlRecord::Label base = record.value ? record.base_value : record.base_sum;
    const std::string_view name = text_of(record.name), base_name = text_of(record.base_name);
    return (name.empty() || add_sum(name, *value, base)) &&
           (base_name.empty() || add_sum(std::string(base_name).append(name), *value, base));
  }

  bool add_sum(std::string_view key, JsonDocument::Node node, SenmlRecord::Label base) {
    out_.key(key);
    if (!base || pack_.kind(node) != JsonDocument::Kind::number) return out_.copy(pack_, node);
    const double sum = pack_.value(*base).number + pack_.value(node).number;
    return std::isfinite(sum) ? out_.add(JsonDocument::Kind::number, fmt::format("{}", sum), sum)
                              : out_.add(JsonDocument::Kind::null, "");
  }

  bool add_stamp(std::string_view key, const std::string& stamp) {
    return out_.key(key) && out_.add(JsonDocument::Kind::text, stamp);
  }

  /// Empty for "now". Times are summed as they are written, in billionths.
  std::string stamp_of(const SenmlRecord& record) const {
    const auto billionths = [&](SenmlRecord::Label label) -> std::optional<std::int64_t> {
      const std::optional<Decimal> number = Decimal::parse(label ? pack_.text(*label) : "0");
      return number ? number->scaled(9) : std::nullopt;
    };
    const auto base = billionths(record.base_time), own = billionths(record.time);
    std::int64_t sum = 0;
    if (!base || !own || __builtin_add_overflow(*base, *own, &sum)) {
      // Not seconds, against the standard. Stamps in other units and dates are read as any others.
      const double rough = pack_.value(record.base_time.value_or(0)).number +
                           pack_.value(record.time.value_or(0)).number;
      const bool has_both = record.base_time && record.time && rough > 0;
      return has_both ? fmt::format("{}", rough)
                      : std::string(text_of(record.time ? record.time : record.base_time));
    }
    if (sum < 0) sum += arrival_.time_since_epoch().count();
    if (static_cast<double>(sum) < kFirstAbsoluteTime * 1e9) return {};
    return fmt::format("{}.{:09}", sum / std::nano::den, sum % std::nano::den);
  }

  const JsonDocument& pack_;
  Time arrival_;
  DocumentBuilder& out_;
};

}  // namespace

bool is_senml(const JsonDocument& document) {
  constexpr JsonDocument::Node kFirst = JsonDocument::kRoot + 1;
  if (document.kind(JsonDocument::kRoot) != JsonDocument::Kind::array ||
      document.size(JsonDocument::kRoot) == 0) {
    return false;
  }
  const SenmlRecord first(document, kFirst);
  const bool is_named = first.name && document.kind(*first.name) == JsonDocument::Kind::text;
  return first.base_name || first.base_time ||
         (is_named && (first.value || first.sum || first.data));
}

bool resolve_senml(const JsonDocument& pack, Time arrival, JsonDocument& resolved) {
  constexpr JsonDocument::Node kRoot = JsonDocument::kRoot;
  DocumentBuilder out(resolved);
  SenmlResolver resolver(pack, arrival, out);
  out.open(JsonDocument::Kind::array);
  SenmlRecord last(pack, kRoot + 1);
  for (auto node = kRoot + 1; node != pack.after(kRoot); node = pack.after(node)) {
    SenmlRecord record(pack, node);
    record.inherit(last);
    last = record;
    const bool is_record = pack.kind(node) == JsonDocument::Kind::object;
    if (!(is_record ? resolver.add(node, record) : out.copy(pack, node))) return false;
  }
  return out.close();
}

}  // namespace twind::ingest
