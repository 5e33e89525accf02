#include "service/wire/payloads.hpp"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "ingest/clocks/stamp.hpp"
#include "service/alarms/alarmed_state.hpp"
#include "service/twin/timeout_state.hpp"

namespace twind::service {

std::string_view signal_status(const TwinSpec& spec, const Report& report, std::size_t index) {
  const SignalReport& signal = report.signals[index];
  if (signal.last == kDawn) return "waiting";
  if (!signal.silent) return signal.faulty ? "faulty" : "ok";
  const Dropout dropout = spec.silences[index].dropout;
  if (dropout == Dropout::stale) return "stale";
  const bool input = spec.blueprint->channels[index].kind == SampleKind::input;
  return input || dropout == Dropout::hold ? "held" : "predicted";
}

std::string_view twin_status(const TwinSpec& spec, const Report& report) {
  if (report.behind > 0) return "degraded";
  if (!report.started) return "waiting";
  for (std::size_t i = 0; i < report.signals.size(); ++i) {
    const Channel& channel = spec.blueprint->channels[i];
    const bool needed = !channel.reference && !channel.optional;
    if (needed && signal_status(spec, report, i) != "ok") return "degraded";
  }
  return "live";
}

namespace {

/// For each quantity, whether some signal that the filter takes still keeps it up to date.
std::vector<bool> followed_quantities(const TwinSpec& spec, const Report& report) {
  std::vector<bool> followed(spec.blueprint->quantities.size());
  for (std::size_t i = 0; i < report.signals.size(); ++i) {
    const Channel& channel = spec.blueprint->channels[i];
    const SignalReport& signal = report.signals[i];
    const bool sound = signal.last != kDawn && !signal.silent && !signal.faulty;
    if (!channel.reference && sound) followed[channel.quantity] = true;
  }
  return followed;
}

/// The `alarms` object of a state message. Only an alarm that is judged is shown as not active.
Json alarms_payload(const TwinSpec& spec, const Report& report) {
  const std::size_t on_the_present = spec.present_alarms ? spec.present_alarms->list.size() : 0;
  Json alarms = Json::object();
  for (std::size_t i = 0; i < report.alarms.size(); ++i) {
    const AlarmReport& alarm = report.alarms[i];
    Json& shown = alarms[spec.alarm_names[i]];
    shown["active"] = alarm.active || alarm.judged ? Json(alarm.active) : Json();
    if (alarm.active && !alarm.judged) shown["judged"] = false;
    if (i >= on_the_present) shown["age"] = alarm.age;
    if (std::isnan(alarm.probability)) continue;
    shown["probability"] = alarm.probability;
    shown["in"] = alarm.in;
  }
  return alarms;
}

/// The value of the member at this place in the object. Just past its end, that is a new one.
Json& member_at(Json& object, std::size_t place, const std::string& key) {
  auto& members = object.get_ref<Json::object_t&>();
  if (place == members.size()) return add_member(object, key, nullptr);
  return members.data()[place].second;
}

/// Reuses the memory of the text that is there.
void put(Json& place, std::string_view text) {
  if (!place.is_string()) place = "";
  place.get_ref<std::string&>() = text;
}

void rewrite_drift(Json& drift, const Blueprint& blueprint, const Report& report) {
  if (drift.is_null()) drift = Json::object();
  std::size_t state = 0;
  for (const Quantity& quantity : blueprint.quantities) {
    if (quantity.role != "state") continue;
    member_at(drift, state, quantity.name) = report.drift[state];
    ++state;
  }
}

}  // namespace

Json& add_member(Json& object, const std::string& key, Json value) {
  return object.get_ref<Json::object_t&>().emplace_back(key, std::move(value)).second;
}

void apply_dropouts(const TwinSpec& spec, Report& report) {
  std::vector<bool> followed;
  for (std::size_t i = 0; i < report.signals.size(); ++i) {
    if (!report.signals[i].silent || !dropout_changes_value(spec, i)) continue;
    if (followed.empty()) followed = followed_quantities(spec, report);
    const Channel& channel = spec.blueprint->channels[i];
    if (followed[channel.quantity]) continue;
    const Dropout dropout = spec.silences[i].dropout;
    // The sd of a held value includes how far the model thinks it has moved since.
    const Quantity& quantity = spec.blueprint->quantities[channel.quantity];
    const double shown =
        dropout == Dropout::hold ? quantity.shown(report.signals[i].held) : kNoValue;
    double& value = report.values[channel.quantity];
    const double moved = quantity.difference(value, shown);
    report.sd[channel.quantity] = std::hypot(report.sd[channel.quantity], moved);
    value = shown;
  }
}

Json value_payload(const Quantity& quantity, double value) {
  if (quantity.words.empty() || std::isnan(value)) return value;
  return quantity.word(value);
}

Json state_payload(const TwinSpec& spec, const std::string& id, Time time, const Report& report,
                   Duration skew) {
  Json state;
  rewrite_state(state, spec, id, time, report, skew);
  return state;
}

void rewrite_state(Json& state, const TwinSpec& spec, const std::string& id, Time time,
                   const Report& report, Duration skew) {
  if (state.is_null()) {
    state = {{"id", ""}, {"time", ""}, {"status", ""}};
    for (const char* key : {"values", "sd", "signals", "alarms"}) state[key] = Json::object();
  }
  put(state["id"], id);
  put(state["time"], ingest::format_time(time + skew));
  put(state["status"], twin_status(spec, report));
  Json &values = state["values"], &sd = state["sd"], &signals = state["signals"];
  std::size_t estimated = 0;
  for (std::size_t i = 0; i < report.values.size(); ++i) {
    const Quantity& quantity = spec.blueprint->quantities[i];
    member_at(values, i, quantity.name) = value_payload(quantity, report.values[i]);
    if (quantity.estimated) member_at(sd, estimated++, quantity.name) = report.sd[i];
  }
  for (std::size_t i = 0; i < report.signals.size(); ++i) {
    const Time last = report.signals[i].last;
    const Channel& channel = spec.blueprint->channels[i];
    Json& signal = member_at(signals, i, channel.name);
    put(signal["status"], signal_status(spec, report, i));
    signal["age"] = last == kDawn ? kNoValue : to_seconds(time - last);
    if (!channel.filtered) continue;
    signal["noise"] = report.signals[i].noise;
    signal["nis"] = report.signals[i].nis;
  }
  if (!report.drift.empty()) rewrite_drift(state["drift"], *spec.blueprint, report);
  if (!report.alarms.empty()) state["alarms"] = alarms_payload(spec, report);
  if (report.behind > 0) {
    state["behind"] = report.behind;
  } else {
    state.erase("behind");
  }
}

Json event_payload(const std::string& id, const Notice& notice) {
  Json event{{"id", id},
             {"time", ingest::format_time(notice.time)},
             {"event", name_of(notice.kind)},
             {"subject", notice.subject},
             {"message", notice.message}};
  if (notice.undoes) event["undoes"] = name_of(*notice.undoes);
  for (const Cause& cause : notice.causes) {
    Json one{{"name", cause.name}, {"probability", cause.probability}};
    if (const std::optional<Cause::Change>& change = cause.change) {
      one["from"] = change->from;
      one["to"] = change->to;
      one["sd"] = change->sd;
      one["since"] = ingest::format_time(change->since);
      if (change->over > Duration()) one["over"] = to_seconds(change->over);
    }
    event["causes"].push_back(std::move(one));
  }
  return event;
}

Json counts_payload(const Counts& counts) {
  Json payload;
  for (const auto& [name, count] : counts.named()) payload[std::string(name)] = count;
  return payload;
}

std::string to_text(const Json& payload) {
  return payload.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace twind::service
