#include "service/files/sections/twin_sync.hpp"

#include <array>

#include <fmt/core.h>

#include "service/files/sections/twin_values.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

void read_publish(const TomlValue& value, Sync& sync) {
  sync.publish_each = lower_case(value.text()) == "each";
  if (sync.publish_each) return;
  const auto period = value.is_number() ? value.duration() : parse_duration(value.text());
  if (!period || *period < kShortestPublish) {
    value.refuse(fmt::format(
        R"(cannot be {}; write a period of at least {}, such as "1s", or "each" for every message)",
        in_quotes(value.text()), describe(kShortestPublish)));
  }
  sync.publish = *period;
}

RealTime read_realtime(const TomlValue& value) {
  constexpr std::array kPolicies{RealTime::soft, RealTime::firm, RealTime::hard};
  return kPolicies.at(read_choice(value, {"soft", "firm", "hard"}));
}

std::optional<Duration> read_retire(const TomlValue& value) {
  if (is_switched_off(value, R"(a duration such as "30d")")) return std::nullopt;
  return read_duration_above_zero(value);
}

}  // namespace

Sync read_sync(const TomlValue& file, Sync defaults) {
  const TomlValue* table = file.find("sync");
  if (table == nullptr) return defaults;
  table->allow_only({"buffer", "rollback", "backlog", "publish", "realtime", "deadline", "retire"});
  Sync sync = defaults;
  if (const auto* buffer = table->find("buffer")) sync.buffer = buffer->duration();
  if (const auto* rollback = table->find("rollback")) sync.rollback = rollback->duration();
  if (const auto* backlog = table->find("backlog")) {
    sync.backlog = read_duration_above_zero(*backlog);
  }
  sync.rollback_stated = table->find("rollback") != nullptr;
  sync.backlog_stated = table->find("backlog") != nullptr;
  if (const auto* publish = table->find("publish")) read_publish(*publish, sync);
  if (const auto* realtime = table->find("realtime")) sync.realtime = read_realtime(*realtime);
  const TomlValue* deadline = table->find("deadline");
  sync.deadline = deadline ? read_duration_above_zero(*deadline) : sync.publish;
  if (const auto* retire = table->find("retire")) sync.retire = read_retire(*retire);
  return sync;
}

}  // namespace twind::service
