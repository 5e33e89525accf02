#include "service/desk.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "service/request_fields.hpp"
#include "service/requests.hpp"
#include "sim_core/input_error.hpp"
#include "sim_core/text.hpp"

namespace twind {
namespace {

/// A request that is turned away is searched for its token only if it is this short, in bytes.
constexpr std::size_t kShortRequest = 1024;

Answer with_token(Answer::Kind kind, Json reply, const Json& request) {
  if (request.contains("token")) reply["token"] = request["token"];
  return {kind, to_text(reply)};
}

Answer failed(Answer::Kind kind, std::string_view why, const Json& request) {
  return with_token(kind, {{"error", why}}, request);
}

}  // namespace

void Desk::ask(const Inquiry& inquiry, const Reply& reply) {
  if (spend([&] { answer(inquiry, reply); })) return;
  const bool short_one = inquiry.body.size() <= kShortRequest;
  const Json request = short_one ? Json::parse(inquiry.body, nullptr, false) : Json();
  reply(failed(Answer::Kind::busy, kTooManyRequests, request));
}

bool Desk::spend(const std::function<void()>& work) {
  ++counts_.requests;
  const Time now = host_.now();
  if (first_ > now) first_ = now;
  const auto real = [&](Time time) { return to_seconds(time - first_) / host_.speed(); };
  spent_until_ = std::max(spent_until_, real(now));
  if (spent_until_ >= real(now) + to_seconds(kSavedAllowance)) {
    ++counts_.requests_refused;
    outlet_.warn("requests", "requests are coming too fast, and some are refused");
    return false;
  }
  work();
  spent_until_ += std::max(to_seconds(kLeastCharge), 2 * (real(host_.now()) - real(now)));
  return true;
}

void Desk::answer(const Inquiry& inquiry, const Reply& reply) {
  Json request;
  try {
    request = parse_request(inquiry.body);
    if (!inquiry.refusal.empty()) throw InputError(inquiry.refusal);
    Fleet::Member* member = fleet_.find(inquiry.id);
    if (member == nullptr) {
      const std::string why = fmt::format("there is no twin {}", in_quotes(inquiry.id));
      return reply(failed(Answer::Kind::unknown_twin, why, request));
    }
    if (inquiry.verb == "set" && !set_allowed_) {
      return reply(failed(Answer::Kind::forbidden, kSetNotAllowed, request));
    }
    serve(*member, inquiry, request, reply);
  } catch (const InputError& error) {
    reply(failed(Answer::Kind::bad_request, error.what(), request));
  }
}

void Desk::serve(Fleet::Member& member, const Inquiry& inquiry, const Json& request,
                 const Reply& reply) {
  Twin& twin = *member.twin;
  if (inquiry.verb == "forecast") return start_forecast(twin, request, inquiry, reply);
  if (inquiry.verb == "history") return tell_history(twin, request, reply);
  if (inquiry.verb == "set") {
    set(member, request);
  } else if (inquiry.verb == "get") {
    check_keys(request, {"token"});
  } else {
    throw InputError(fmt::format("there is no request {}", in_quotes(inquiry.verb)));
  }
  const Time now = host_.now();
  Report report;
  fleet_.look(twin, now, now - twin.spec().sync.buffer, report);
  reply(with_token(Answer::Kind::fine,
                   state_payload(twin.spec(), twin.id(), now, report, host_.skew()), request));
}

void Desk::tell_history(Twin& twin, const Json& request, const Reply& reply) {
  const auto window = std::make_shared<HistoryAnswer>(twin, request, host_.now(), host_.skew());
  PastReader read = host_.read_past(window->query());
  if (!read) return reply(with_token(Answer::Kind::fine, window->reply(), request));
  const auto whole = std::make_shared<Answer>();
  Job job;
  job.work = [window, whole, request, read = std::move(read)] {
    try {
      *whole = with_token(Answer::Kind::fine, window->reply(read()), request);
    } catch (const std::exception& error) {
      *whole = failed(Answer::Kind::bad_request, error.what(), request);
    }
  };
  job.done = [whole, reply] { reply(std::move(*whole)); };
  if (host_.submit(job)) return;
  ++counts_.requests_refused;
  reply(failed(Answer::Kind::busy, "the queue of requests is full; ask again later", request));
}

void Desk::start_forecast(Twin& twin, const Json& request, const Inquiry& inquiry,
                          const Reply& reply) {
  const Time now = host_.now();
  const std::unique_ptr<State> state = started_state(twin, now);
  Question question = read_question(request, twin.spec(), twin.id(), now, host_.skew());
  if (question.deadline) {
    *question.deadline -= from_seconds(to_seconds(host_.now() - inquiry.arrival) / host_.speed());
  }
  forecaster_.start(*state, std::move(question), twin.spec().blueprint, Errand::request,
                    inquiry.abandoned, [reply](Forecast forecast) {
                      reply({forecast.error.empty() ? Answer::Kind::fine : Answer::Kind::busy,
                             std::move(forecast.reply)});
                    });
}

void Desk::set(Fleet::Member& member, const Json& request) {
  const Time now = host_.now();
  const std::vector<Sample> settings = read_set(request, *member.twin->spec().blueprint, now);
  started_state(*member.twin, now);
  fleet_.set(member, settings);
}

std::unique_ptr<State> Desk::started_state(Twin& twin, Time now) {
  Report report;
  std::unique_ptr<State> state = fleet_.look(twin, now, now - twin.spec().sync.buffer, report);
  if (report.started) return state;
  throw InputError(fmt::format("{} is waiting for its first sample; ask again once it has one",
                               in_quotes(twin.id())));
}

}  // namespace twind
