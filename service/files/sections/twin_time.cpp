#include "service/files/sections/twin_time.hpp"

#include <fmt/core.h>

#include "ingest/payload/field_path.hpp"
#include "service/files/sections/twin_values.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

ingest::TimeSource read_period(const TomlValue& table) {
  for (const TomlValue& entry : table.entries()) {
    if (entry.key() != "period") {
      entry.refuse("describes stamps, but `period` is for rows that have none; remove one of them");
    }
  }
  return {.kind = ingest::TimeSource::Kind::period,
          .period = read_duration_above_zero(table.at("period"))};
}

ingest::StampUnit read_stamp_unit(const TomlValue& value) {
  const auto unit = ingest::parse_stamp_unit(value.string());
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
  if (const auto fault = ingest::FieldPath::fault(field)) throw InputError(value.place(), *fault);
  return field;
}

absl::TimeZone read_zone(const TomlValue& value) {
  const auto zone = ingest::load_zone(value.string());
  if (!zone) {
    value.refuse(fmt::format(
        R"(is {}, which is no known zone; write one such as "America/Denver", "UTC" or "+01:00")",
        in_quotes(value.text())));
  }
  return *zone;
}

ingest::TimeSource read_time(const TomlValue& value, const ingest::TimeSource& inherited,
                             const ingest::StampFormat& fresh) {
  if (is_switched_off(value, "the stamp's field"))
    return {.kind = ingest::TimeSource::Kind::arrival, .format = fresh};
  const TomlValue table = value.expanded("field");
  table.allow_only({"field", "zone", "unit", "clock", "order", "period"});
  if (table.find("period")) return read_period(table);

  const TomlValue* field = table.find("field");
  const bool amends = field == nullptr && inherited.kind == ingest::TimeSource::Kind::field;
  ingest::TimeSource time = amends ? inherited : ingest::TimeSource{.format = fresh};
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
    time.format.date_order = ingest::kDateOrders.at(read_choice(*order, {"dmy", "mdy", "ymd"}));
  }
  return time;
}

}  // namespace twind::service
