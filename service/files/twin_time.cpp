#include "service/files/twin_time.hpp"

#include <fmt/core.h>

#include "ingest/payload/field_path.hpp"
#include "service/files/twin_values.hpp"
#include "sim_core/base/text.hpp"

namespace twind {
namespace {

TimeSource read_period(const TomlValue& table) {
  for (const TomlValue& entry : table.entries()) {
    if (entry.key() != "period") {
      entry.refuse("describes stamps, but `period` is for rows that have none; remove one of them");
    }
  }
  return {.kind = TimeSource::Kind::period, .period = read_duration_above_zero(table.at("period"))};
}

StampUnit read_stamp_unit(const TomlValue& value) {
  const auto unit = parse_stamp_unit(value.string());
  if (!unit) {
    value.refuse(fmt::format("cannot be {}; write s, ms, us, ns, min, h, d or excel",
                             in_quotes(value.text())));
  }
  return *unit;
}

}  // namespace

std::string read_field(const TomlValue& value) {
  const std::string& field = value.string();
  if (field.empty()) value.refuse("is empty; name a key, a column or a JSON Pointer");
  if (const auto fault = FieldPath::fault(field)) throw InputError(value.place(), *fault);
  return field;
}

absl::TimeZone read_zone(const TomlValue& value) {
  const auto zone = load_zone(value.string());
  if (!zone) {
    value.refuse(fmt::format(
        R"(is {}, which is no known zone; write one such as "America/Denver", "UTC" or "+01:00")",
        in_quotes(value.text())));
  }
  return *zone;
}

TimeSource read_time(const TomlValue& value, const TimeSource& inherited,
                     const StampFormat& fresh) {
  if (is_switched_off(value, "the stamp's field"))
    return {.kind = TimeSource::Kind::arrival, .format = fresh};
  const TomlValue table = value.expanded("field");
  table.allow_only({"field", "zone", "unit", "clock", "order", "period"});
  if (table.find("period")) return read_period(table);

  const TomlValue* field = table.find("field");
  const bool amends = field == nullptr && inherited.kind == TimeSource::Kind::field;
  TimeSource time = amends ? inherited : TimeSource{.format = fresh};
  if (field) time.field = read_field(*field);
  time.named = true;
  if (const auto* zone = table.find("zone")) {
    time.format.zone = read_zone(*zone);
    time.format.zone_stated = true;
  }
  if (const auto* unit = table.find("unit")) time.format.unit = read_stamp_unit(*unit);
  if (const auto* clock = table.find("clock")) {
    time.device_clock = read_choice(*clock, {"device", "wall"}) == 0;
  }
  if (const auto* order = table.find("order")) {
    time.format.date_order = kDateOrders.at(read_choice(*order, {"dmy", "mdy", "ymd"}));
  }
  return time;
}

}  // namespace twind
