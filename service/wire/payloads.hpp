#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

#include "service/twin/counts.hpp"
#include "service/twin/twin_spec.hpp"

namespace twind::service {

/// What we publish (docs/reference/topics.md). Keys keep their order; a number that is not finite
/// is null.
using Json = nlohmann::ordered_json;

/// Puts each signal's dropout strategy into effect: a held variable keeps the value it had at the
/// last reading, and a stale one has none.
void apply_dropouts(const TwinSpec& spec, Report& report);

/// As published. The text lasts for ever.
std::string_view signal_status(const TwinSpec& spec, const Report& report, std::size_t index);
std::string_view twin_status(const TwinSpec& spec, const Report& report);

/// Adds a member under a key that the object lacks, without the search that `object[key]` makes.
Json& add_member(Json& object, const std::string& key, Json value);

/// A number, or the word that it stands for.
Json value_payload(const Quantity& quantity, double value);

/// `report` is the state at `time`, after apply_dropouts(). `skew` is added to the time shown.
Json state_payload(const TwinSpec& spec, const std::string& id, Time time, const Report& report,
                   Duration skew = {});

/// The same, written over null or an earlier state of the same spec. That saves most of the work.
void rewrite_state(Json& state, const TwinSpec& spec, const std::string& id, Time time,
                   const Report& report, Duration skew);

Json info_payload(const TwinSpec& spec, const std::string& id);
Json event_payload(const std::string& id, const Notice& notice);
Json counts_payload(const Counts& counts);

/// Compact and valid, even if some text in it is not UTF-8.
std::string to_text(const Json& payload);

}  // namespace twind::service
