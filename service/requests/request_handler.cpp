#include "service/requests/request_handler.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "service/requests/history.hpp"
#include "service/requests/present_setting.hpp"
#include "service/requests/request_fields.hpp"
#include "service/requests/requests.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

/// A request that is turned away is searched for its token only if it is this short, in bytes.
constexpr std::size_t kShortRequest = 1024;

/// A `set` that may have waited longer than this at the broker no longer says what is so now.
constexpr Duration kLongestQueuedSet = std::chrono::seconds(10);

/// Requests for `history` take turns on the workers, and each has this much time in all.
constexpr Duration kHistorySlice = std::chrono::milliseconds(250);
constexpr Duration kLongestHistory = std::chrono::minutes(5);
constexpr std::size_t kMostRetoldSamples = 8'000'000;

constexpr std::string_view kQueueIsFull = "the queue of requests is full; ask again later";

Answer with_token(Answer::Kind kind, Json reply, const Json& body) {
  if (body.contains("token")) reply["token"] = body["token"];
  return {kind, to_text(reply)};
}

Answer failed(Answer::Kind kind, std::string_view why, const Json& body) {
  return with_token(kind, {{"error", why}}, body);
}

}  // namespace

/// A `history` request. A worker has it to itself during each slice.
struct RequestHandler::Retelling {
  HistoryAnswer history;
  Json body;
  std::stop_token abandoned;
  Reply reply;
  PastReader read{};
  Duration used{};
  std::optional<Answer> answer{};

  void run(TimeSlice::Clock clock, const std::atomic<bool>& cancelled) try {
    const TimeSlice slice(
        clock, {.length = kHistorySlice, .limit = kLongestHistory - used, .cancelled = &cancelled});
    if (history.run()) {
      answer = with_token(Answer::Kind::fine, read ? history.reply(read()) : history.reply(), body);
    }
    used += slice.used();
  } catch (const Interrupted&) {
    answer = failed(Answer::Kind::bad_request,
                    fmt::format("that history takes over {} to work out; ask for a longer step or "
                                "less time",
                                describe(kLongestHistory)),
                    body);
  } catch (const InputError& error) {
    answer = failed(Answer::Kind::bad_request, error.what(), body);
  } catch (const std::exception& error) {
    answer = failed(Answer::Kind::our_fault, error.what(), body);
  }
};

void RequestHandler::ask(const Request& request, const Reply& reply) {
  if (spend([&] { answer(request, reply); })) return;
  const bool short_one = request.body.size() <= kShortRequest;
  const Json body = short_one ? Json::parse(request.body, nullptr, false) : Json();
  reply(failed(Answer::Kind::busy, kTooManyRequests, body));
}

bool RequestHandler::spend(const std::function<void()>& work) {
  ++counts_.requests;
  const Time now = host_.now();
  if (first_ > now) first_ = now;
  const auto real = [&](Time time) { return to_seconds(time - first_) / host_.speed(); };
  spent_until_ = std::max(spent_until_, real(now));
  if (spent_until_ >= real(now) + to_seconds(kSavedAllowance)) {
    ++counts_.requests_refused;
    publisher_.warn("requests", "requests are coming too fast, and some are refused");
    return false;
  }
  work();
  spent_until_ += std::max(to_seconds(kLeastCharge), 2 * (real(host_.now()) - real(now)));
  return true;
}

void RequestHandler::answer(const Request& request, const Reply& reply) {
  Json body;
  try {
    body = parse_request(request.body);
    if (!request.refusal.empty()) throw InputError(request.refusal);
    Fleet::Member* member = fleet_.find(request.id);
    if (member == nullptr) {
      const std::string why = fmt::format("there is no twin {}", in_quotes(request.id));
      return reply(failed(Answer::Kind::unknown_twin, why, body));
    }
    if (request.verb == "set" && !set_allowed_) {
      return reply(failed(Answer::Kind::forbidden, kSetNotAllowed, body));
    }
    serve(*member, request, body, reply);
  } catch (const InputError& error) {
    reply(failed(Answer::Kind::bad_request, error.what(), body));
  }
}

void RequestHandler::serve(Fleet::Member& member, const Request& request, const Json& body,
                           const Reply& reply) {
  Twin& twin = *member.twin;
  if (request.verb == "forecast" || request.verb == "advise")
    return start_forecast(member, body, request, reply);
  if (request.verb == "history") return tell_history(twin, body, request, reply);
  if (request.verb == "set") {
    set(member, body, request);
  } else if (request.verb == "get") {
    check_keys(body, {"token", "setting"});
    if (body.contains("setting") && !body["setting"].is_string())
      refuse_value("setting", body["setting"], "give its name");
  } else {
    throw InputError(fmt::format("there is no request {}", in_quotes(request.verb)));
  }
  fleet_.look(member, [this, &twin, body, reply](const Fleet::Sight& sight) {
    Json state = state_payload(twin.spec(), twin.id(), sight.time, *sight.report, host_.skew());
    try {
      if (body.contains("setting")) {
        state["setting"] =
            sight.state == nullptr
                ? kNoValue
                : present_setting(body["setting"], *twin.spec().blueprint, *sight.state);
      }
    } catch (const InputError& error) {
      return reply(failed(Answer::Kind::bad_request, error.what(), body));
    }
    reply(with_token(Answer::Kind::fine, std::move(state), body));
  });
}

void RequestHandler::tell_history(Twin& twin, const Json& body, const Request& request,
                                  const Reply& reply) {
  if (retold_ > kMostRetoldSamples) {
    ++counts_.requests_refused;
    return reply(failed(Answer::Kind::busy, kQueueIsFull, body));
  }
  const auto retelling = std::make_shared<Retelling>(
      Retelling{{twin, body, host_.now(), host_.skew()}, body, request.abandoned, reply});
  retelling->read = host_.read_past(retelling->history.query());
  retold_ += retelling->history.samples();
  go_on_with(retelling);
}

void RequestHandler::go_on_with(const std::shared_ptr<Retelling>& retelling) {
  if (!retelling->answer && retelling->abandoned.stop_requested()) {
    retelling->answer = failed(Answer::Kind::busy, "its client has left", retelling->body);
  }
  if (!retelling->answer) {
    Job job;
    job.work = [retelling, clock = host_.work_clock(), stop = job.cancelled] {
      retelling->run(clock, *stop);
    };
    job.done = [this, retelling] { go_on_with(retelling); };
    if (host_.submit(job)) return;
    ++counts_.requests_refused;
    retelling->answer = failed(Answer::Kind::busy, kQueueIsFull, retelling->body);
  }
  retold_ -= retelling->history.samples();
  retelling->reply(std::move(*retelling->answer));
}

void RequestHandler::start_forecast(Fleet::Member& member, const Json& body, const Request& request,
                                    const Reply& reply) {
  const Twin& twin = *member.twin;
  require_started(twin);
  fleet_.look(member, [this, &twin, body, reply, arrival = request.arrival,
                       verb = request.verb == "advise" ? Verb::advise : Verb::forecast,
                       abandoned = request.abandoned](const Fleet::Sight& sight) {
    if (sight.state == nullptr) {
      ++counts_.forecasts_refused;
      const std::string why =
          fmt::format("{} is not up to date; ask again once it is", in_quotes(twin.id()));
      return reply(failed(Answer::Kind::busy, why, body));
    }
    try {
      Question question =
          read_question(body, twin.spec(), twin.id(), sight.time, host_.skew(), verb);
      if (question.deadline) {
        *question.deadline -= from_seconds(to_seconds(host_.now() - arrival) / host_.speed());
      }
      forecaster_.start({std::move(question), twin.spec(), *sight.state, twin.bulletins()},
                        JobKind::request, abandoned, [reply](Forecast forecast) {
                          reply({forecast.error.empty() ? Answer::Kind::fine : Answer::Kind::busy,
                                 std::move(forecast.reply)});
                        });
    } catch (const InputError& error) {
      reply(failed(Answer::Kind::bad_request, error.what(), body));
    }
  });
}

void RequestHandler::set(Fleet::Member& member, const Json& body, const Request& request) {
  if (request.queued > kLongestQueuedSet) {
    throw InputError(fmt::format(
        "this request has expired: it waited at the broker for up to {} while twind was away. "
        "Send it again if it still holds",
        describe(request.queued)));
  }
  const Twin& twin = *member.twin;
  const std::vector<Sample> settings = read_set(body, *twin.spec().blueprint, host_.now());
  require_started(twin);
  fleet_.set(member, settings);
}

void RequestHandler::require_started(const Twin& twin) const {
  if (twin.timeline().oldest() <= host_.now()) return;
  throw InputError(fmt::format("{} is waiting for its first sample; ask again once it has one",
                               in_quotes(twin.id())));
}

}  // namespace twind::service
