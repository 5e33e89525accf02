#pragma once

#include <fmt/core.h>

#include "ingest/clocks/stamp.hpp"
#include "tests/end_to_end/live.hpp"

namespace twind {

/// A whole second, this long ago.
inline Time ago(Duration span) {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now() - span);
}

/// Writes the file of a twin that adds up its input `flow`, so that any lost reading shows in its
/// `total`. `head` gives the id and topic, and `sync` the lines of that table.
inline std::string write_meter(const TempFolder& folder, std::string_view head,
                               std::string_view sync = "") {
  folder.write("meter.toml", "[inputs]\nflow = {}\n[states]\ntotal = { rate = 'flow' }\n");
  return folder.write("twin.toml",
                      fmt::format("model = 'meter.toml'\n{}\n[inputs]\nflow = {{}}\n[sync]\n{}\n"
                                  "[states]\ntotal = {{ sd = 1 }}\n",
                                  head, sync));
}

inline constexpr const char* kOneMeter = "id = 'm'\ntopic = 'plant/m'";
inline constexpr const char* kMeterFleet = "topic = 'plant/{id}'";

inline std::string flow_at(Time stamp, double flow) {
  return Json{{"timestamp", ingest::format_time(stamp)}, {"flow", flow}}.dump();
}

inline std::string flow_now(double flow) { return flow_at(std::chrono::system_clock::now(), flow); }

/// Accepts the state of a meter that has taken this reading.
inline auto has_flow(double flow) {
  return [flow](const Json& state) { return state.at("values").value("flow", Json()) == flow; };
}

}  // namespace twind
