#include "service/service.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "ingest/topic_pattern.hpp"
#include "service/request_fields.hpp"
#include "service/requests.hpp"
#include "sim_core/input_error.hpp"
#include "sim_core/text.hpp"

namespace twind {
namespace {

constexpr std::size_t kMostPeers = 1000;

}  // namespace

Service::Service(std::vector<std::shared_ptr<const TwinSpec>> specs, Topics topics, Host& host)
    : host_(host), outlet_(std::move(topics), host), fleet_(host, outlet_, counts_, forecaster_) {
  for (auto& spec : specs) {
    enlist(*spec);
    Decoder decoder(spec->sources, spec->id_field);
    std::vector<std::int64_t> absences(spec->sources.size());
    feeds_.push_back({std::move(spec), std::move(decoder), std::move(absences)});
  }
}

void Service::enlist(const TwinSpec& spec) {
  for (const Asset& asset : spec.assets) {
    if (const Twin* other = find(asset.id)) {
      throw InputError({spec.file},
                       fmt::format("the id {} is also used by {}; give each twin its own",
                                   in_quotes(asset.id), other->spec().file));
    }
    if (size() == kMostTwins) {
      throw InputError({spec.file}, fmt::format("one process runs at most {} twins", kMostTwins));
    }
    fleet_.add(spec, asset);
  }
}

std::vector<std::string> Service::subscriptions() const {
  std::vector<std::string> filters = outlet_.topics().filters();
  for (const Feed& feed : feeds_) {
    std::ranges::copy(feed.decoder.filters(), std::back_inserter(filters));
  }
  return without_covered(std::move(filters));
}

void Service::publish_status() {
  const Time oldest_due = std::min(next_deadline(), host_.now());
  const Duration lag = std::max(fleet_.take_lag(), host_.now() - oldest_due);
  outlet_.publish_status({{"status", "online"},
                          {"twins", size()},
                          {"lag", to_seconds(lag)},
                          {"counts", counts_payload(counts_)}});
}

void Service::receive(const Message& message) {
  if (const auto request = outlet_.topics().request(message.topic)) {
    return answer(*request, message);
  }
  if (const auto peer = outlet_.topics().peer(message.topic)) {
    peers_.erase(std::string(*peer));
    const bool online = message.payload.find(R"("online")") != std::string::npos;
    if (online && peers_.size() < kMostPeers) peers_.emplace(*peer);
    return;
  }
  bool ours = false, malformed = false;
  for (Feed& feed : feeds_) {
    const Decoded& decoded = feed.decoder.decode(message);
    if (decoded.outcome == Outcome::not_ours) continue;
    ours = true;
    if (decoded.outcome == Outcome::fine) {
      note_absent_fields(feed, decoded, message);
      note_absent_stamps(feed, decoded, message);
    } else if (!std::exchange(malformed, true)) {
      outlet_.warn("malformed", fmt::format("malformed message on {}: {}", in_quotes(message.topic),
                                            decoded.reason));
    }
    deliver(*feed.spec, decoded.readings, message);
  }
  counts_.messages += ours ? 1 : 0;
  counts_.malformed += malformed ? 1 : 0;
}

void Service::deliver(const TwinSpec& spec, std::span<const Reading> readings,
                      const Message& message) {
  std::vector<Reading> sorted;
  if (spec.fleet && !std::ranges::is_sorted(readings, {}, &Reading::id)) {
    sorted.assign(readings.begin(), readings.end());
    std::ranges::stable_sort(sorted, {}, &Reading::id);
    readings = sorted;
  }
  const Arrival arrival{message.arrival, host_.skew(), message.retained,
                        from_seconds(std::max(host_.speed(), 1.0) * to_seconds(kMostAhead))};
  while (!readings.empty()) {
    const auto end = std::ranges::upper_bound(readings, readings[0].id, {}, &Reading::id);
    const std::span<const Reading> own(readings.begin(), end);
    if (Fleet::Member* member = member_for(spec, own)) fleet_.deliver(*member, own, arrival);
    readings = readings.subspan(own.size());
  }
}

/// The twin that these readings, all of one id, are for; made now if they are its first.
Fleet::Member* Service::member_for(const TwinSpec& spec, std::span<const Reading> readings) {
  const std::string_view id = spec.fleet ? readings[0].id : spec.assets[0].id;
  Fleet::Member* member = fleet_.find(id);
  if (member != nullptr && &member->twin->spec() == &spec) return member;
  if (!spec.assets.empty()) return nullptr;  // Another file's, or not wanted.
  if (member != nullptr) {
    outlet_.warn("taken", fmt::format("{}: readings for {} are ignored, since that twin is from {}",
                                      spec.file, in_quotes(id), member->twin->spec().file));
    return nullptr;
  }
  if (size() == kMostTwins) {
    counts_.samples += std::ssize(readings);
    counts_.overflow += std::ssize(readings);
    outlet_.warn("twins", fmt::format("no room for twin {}: one process runs at most {}",
                                      in_quotes(id), kMostTwins));
    return nullptr;
  }
  member = &fleet_.add(spec, {std::string(id)});
  outlet_.publish_info(*member->twin);
  return member;
}

void Service::note_absent_fields(Feed& feed, const Decoded& decoded, const Message& message) {
  for (const Reading& reading : decoded.readings) feed.absences[reading.signal] = -1;
  for (std::uint32_t i = 0; i < feed.absences.size(); ++i) {
    std::int64_t& absences = feed.absences[i];
    if (feed.spec->blueprint->channels[i].optional && !decoded.readings.empty()) absences = -1;
    if (absences < 0 || !feed.decoder.listens(i, message.topic)) continue;
    if (++absences < kMessagesBeforeAHint) continue;
    absences = -1;
    outlet_.warn("absent",
                 fmt::format("{}: {} messages on {} have had no {}field {} for the signal {}; the "
                             "last one has {}",
                             feed.spec->file, kMessagesBeforeAHint, in_quotes(message.topic),
                             feed.spec->sources[i].where.empty() ? "" : "matching ",
                             in_quotes(feed.spec->sources[i].field),
                             in_quotes(feed.spec->blueprint->channels[i].name),
                             feed.decoder.last_fields(i)));
  }
}

void Service::note_absent_stamps(Feed& feed, const Decoded& decoded, const Message& message) {
  for (const Reading& reading : decoded.readings) {
    const TimeSource& time = feed.spec->sources[reading.signal].time;
    const bool expected = time.named && time.kind == TimeSource::Kind::field;
    if (!expected || reading.stamp || !reading.value) continue;
    if (std::exchange(feed.warned_of_stamps, true)) return;
    outlet_.warn("unstamped",
                 fmt::format("{}: a message on {} has no stamp in {}, so its arrival time is used; "
                             "it has {}. Set `time` to the field with the stamp, or to false",
                             feed.spec->file, in_quotes(message.topic), in_quotes(time.field),
                             feed.decoder.last_fields(reading.signal)));
  }
}

void Service::overflowed(std::int64_t messages) {
  if (messages == 0) return;
  counts_.messages += messages;
  counts_.samples += messages;
  counts_.overflow += messages;
  outlet_.warn("overflow", fmt::format("{} messages came faster than they could be taken, and "
                                       "were dropped",
                                       messages));
}

std::optional<Time> Service::first_stamp(const Message& message) {
  std::optional<Time> first;
  for (Feed& feed : feeds_) {
    for (const Reading& reading : feed.decoder.decode(message).readings) {
      const bool dated = reading.stamp && !reading.stamp->plain &&
                         !feed.spec->sources[reading.signal].time.device_clock;
      first = std::min(dated ? reading.stamp->time : message.arrival, first.value_or(kNever));
    }
  }
  return first;
}

void Service::flush() {
  const Time now = host_.now();
  Report report;
  for (const auto& [id, member] : fleet_.members()) fleet_.look(*member.twin, now, now, report);
}

Twin* Service::find(std::string_view id) {
  const Fleet::Member* member = fleet_.find(id);
  return member == nullptr ? nullptr : member->twin.get();
}

void Service::answer(const Topics::Request& request, const Message& message) {
  Fleet::Member* member = fleet_.find(request.id);
  // Another daemon may have the twin, and an error from us could overtake its reply.
  if (message.retained || (member == nullptr && !peers_.empty())) return;
  Message out{.topic = outlet_.topics().of(request.id, "reply"),
              .qos = 1,
              .correlation = message.correlation};
  Json body, reply;
  try {
    if (const std::string& topic = message.response_topic; !topic.empty()) {
      if (outlet_.topics().reserved(topic) || is_input(topic) ||
          topic.find_first_of("+#") != std::string::npos) {
        throw InputError(fmt::format("{} cannot take a reply; name a topic that has no other use",
                                     in_quotes(topic)));
      }
      out.topic = topic;
    }
    body = parse_request(message.payload);
    if (member == nullptr) {
      throw InputError(fmt::format("there is no twin {}", in_quotes(request.id)));
    }
    if (request.verb == "forecast")
      return start_forecast(*member->twin, body, message.arrival, out);
    reply = reply_to(*member, request.verb, body);
  } catch (const InputError& error) {
    reply = {{"error", error.what()}};
  }
  if (body.contains("token")) reply["token"] = body["token"];
  out.payload = to_text(reply);
  host_.publish(std::move(out));
}

Json Service::reply_to(Fleet::Member& member, std::string_view verb, const Json& request) {
  Twin& twin = *member.twin;
  if (verb == "history") return history_reply(twin, request, host_.now(), host_.skew());
  if (verb == "set") {
    set(member, request);
  } else {
    check_keys(request, {"token"});
  }
  const Time now = host_.now();
  Report report;
  fleet_.look(twin, now, now - twin.spec().sync.buffer, report);
  return state_payload(twin.spec(), twin.id(), now, report, host_.skew());
}

void Service::start_forecast(Twin& twin, const Json& request, Time arrival,
                             const Message& envelope) {
  const Blueprint& blueprint = *twin.spec().blueprint;
  const Time now = host_.now();
  const std::unique_ptr<State> state = started_state(twin, now);
  Question question = read_question(request, blueprint, twin.id(), now, host_.skew());
  if (question.deadline) {
    *question.deadline -= from_seconds(to_seconds(host_.now() - arrival) / host_.speed());
  }
  forecaster_.start(*state, std::move(question), blueprint, Errand::request,
                    [this, out = envelope](Forecast forecast) mutable {
                      out.payload = std::move(forecast.reply);
                      host_.publish(std::move(out));
                    });
}

void Service::set(Fleet::Member& member, const Json& request) {
  if (!set_allowed_) throw InputError("set is refused; start twind run with --allow-set");
  const Time now = host_.now();
  const std::vector<Sample> settings = read_set(request, *member.twin->spec().blueprint, now);
  started_state(*member.twin, now);
  fleet_.set(member, settings);
}

std::unique_ptr<State> Service::started_state(Twin& twin, Time now) {
  Report report;
  std::unique_ptr<State> state = fleet_.look(twin, now, now - twin.spec().sync.buffer, report);
  if (report.started) return state;
  throw InputError(fmt::format("{} is waiting for its first sample; ask again once it has one",
                               in_quotes(twin.id())));
}

bool Service::is_input(std::string_view topic) const {
  for (const Feed& feed : feeds_) {
    for (std::uint32_t i = 0; i < feed.absences.size(); ++i) {
      if (feed.decoder.listens(i, topic)) return true;
    }
  }
  return false;
}

}  // namespace twind
