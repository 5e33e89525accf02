#include "service/web/routes.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "service/web/chart/chart.hpp"
#include "service/web/fleet/fleet_list.hpp"
#include "service/web/fleet/overview.hpp"
#include "service/web/page_files.hpp"
#include "service/web/query.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

constexpr std::string_view kTwinsPath = "/api/twins/";

// The page is drawn on the loop, so it does without what takes longer to work out again.
constexpr Duration kLongestChart = std::chrono::milliseconds(100);
constexpr Duration kLongestSearch = std::chrono::milliseconds(10);

/// False if the work was interrupted.
bool within(Duration limit, const Host& host, const std::function<void()>& work) try {
  const TimeSlice slice(host.work_clock(),
                        {.length = limit, .limit = limit, .largest = kLargestOnTheLoop});
  work();
  return true;
} catch (const Interrupted&) {
  return false;
}

/// A store that cannot be read leaves a chart with what is in memory.
Json stored_chart_reply(ChartAnswer& answer, const StoredChartReader& read) {
  std::optional<StoredChart> stored;
  std::string problem;
  try {
    stored = read();
  } catch (const std::exception& error) {
    problem = error.what();
  }
  Json chart = answer.reply(std::move(stored));
  if (!problem.empty()) chart["warning"] = problem;
  return chart;
}

HttpReply to_reply(Answer answer) {
  constexpr std::array kCodes{200U, 400U, 403U, 404U, 429U, 500U};  // In the order of Answer::Kind.
  return {kCodes.at(static_cast<std::size_t>(answer.kind)), std::move(answer.text)};
}

HttpReply no_such_page(const HttpRequest& request) {
  return http_error(404, fmt::format("there is nothing at {}", in_quotes(request.path)));
}

HttpReply wrong_method(const std::string& right) {
  HttpReply reply = http_error(405, "use " + right);
  reply.allow = right;
  return reply;
}

}  // namespace

Routes::Routes(Service& service, Host& host, std::function<bool()> connected)
    : service_(service), host_(host), connected_(std::move(connected)) {}

void Routes::serve(const HttpRequest& request, const Respond& respond) {
  try {
    if (request.path.starts_with(kTwinsPath)) return serve_twin(request, respond);
    respond(request.method == "GET" ? serve_daemon(request) : wrong_method("GET"));
  } catch (const InputError& error) {
    respond(http_error(400, error.what()));
  }
}

HttpReply Routes::serve_daemon(const HttpRequest& request) {
  const std::string& path = request.path;
  // The loop itself answers, so a reply to /healthz shows that it turns.
  if (path == "/readyz" && !connected_()) return http_error(503, "not connected to a broker");
  if (path == "/healthz" || path == "/readyz") return {200, "ok\n", "text/plain"};
  if (path == "/metrics") {
    return {200, metrics_text(service_.fleet(), service_.counts(), status()),
            "text/plain; version=0.0.4"};
  }
  if (path == "/api/status") return {200, to_text(status())};
  if (path == "/api/twins") return list(parse_query(request.query));
  if (path == "/api/stream") {
    return stream(request.query == "only=status" ? std::nullopt : std::optional<std::string>(""));
  }
  return page_file(path).value_or(no_such_page(request));
}

void Routes::serve_twin(const HttpRequest& request, const Respond& respond) {
  const std::string rest = request.path.substr(kTwinsPath.size());
  const std::size_t slash = rest.find('/');
  const std::string id = percent_decoded(rest.substr(0, slash));
  const std::string leaf = slash == std::string::npos ? "" : rest.substr(slash + 1);
  const bool posted = leaf == "forecast" || leaf == "advise" || leaf == "set";
  const std::string method = posted ? "POST" : "GET";
  if (request.method != method) return respond(wrong_method(method));
  const HttpQuery query = parse_query(request.query);
  if (posted || leaf == "state" || leaf == "history") {
    const std::string body = posted ? request.body : to_text(as_request(query));
    const std::string verb = leaf == "state" ? "get" : leaf;
    return service_.handler().ask(
        {id, verb, body, host_.now(), {}, request.abandoned},
        [respond](Answer answer) { respond(to_reply(std::move(answer))); });
  }
  const auto found = service_.fleet().members().find(id);
  if (found == service_.fleet().members().end()) {
    return respond(http_error(404, fmt::format("there is no twin {}", in_quotes(id))));
  }
  const Fleet::Member& member = found->second;
  if (leaf == "info")
    return respond(rationed([&] { return info_payload(member.twin->spec(), id); }));
  if (leaf == "trust") return respond(rationed([&] { return trust_.payload(member, host_); }));
  if (leaf == "chart") return chart(member, query, respond);
  respond(leaf == "stream" ? stream(id) : no_such_page(request));
}

HttpReply Routes::list(const HttpQuery& query) {
  const FleetQuery asked(query);
  return rationed(
      [&] { return twins_payload(service_.fleet(), asked, host_.now(), host_.skew()); });
}

void Routes::chart(const Fleet::Member& member, const HttpQuery& query, const Respond& respond) {
  const Twin& twin = *member.twin;
  const Time now = host_.now();
  ChartRequest request = chart_request(query, twin, now, host_.skew());
  recent_.trail_of(twin).charted = now;
  const bool stored = whole_number(query, "store", 1, 0, 1) == 1;
  const auto reply = std::make_shared<HttpReply>(http_error(429, std::string(kTooManyRequests)));
  Job job;
  service_.handler().spend([&] {
    std::shared_ptr<ChartAnswer> answer;
    const auto gather = [&] {
      answer =
          std::make_shared<ChartAnswer>(member, recent_.trail_of(twin), request, now, host_.skew());
    };
    if (member.jobs_to_return > 0 || !within(kLongestChart, host_, gather)) {
      request.corrected = false;
      gather();
    }
    const StoredChartReader read =
        stored ? read_stored_chart(host_, twin, request.from, request.to) : nullptr;
    if (read) {
      job.work = [=] { *reply = {200, to_text(stored_chart_reply(*answer, read))}; };
    } else {
      *reply = {200, to_text(answer->reply({}))};
    }
  });
  job.done = [=] { respond(std::move(*reply)); };
  if (!job.work || !host_.submit(job)) job.done();
}

HttpReply Routes::stream(std::optional<std::string> id) {
  if (!streams_.has_room()) {
    return http_error(503, fmt::format("at most {} streams are open at once", Streams::kMost));
  }
  HttpReply reply{200, "retry: 1000\n\n" + Streams::event("status", to_text(status())),
                  "text/event-stream"};
  const Twin* twin = id ? service_.find(*id) : nullptr;
  if (twin) reply.body += Streams::event("info", to_text(info_payload(twin->spec(), twin->id())));
  reply.go_on = [this, id = std::move(id),
                 of_one = twin != nullptr](const std::weak_ptr<HttpStream>& open) {
    streams_.add(open, id);
    if (!id || !of_one) return;
    service_.handler().ask({*id, "get", "", host_.now()}, [open](const Answer& answer) {
      const std::shared_ptr<HttpStream> stream = open.lock();
      if (!stream || answer.kind != Answer::Kind::fine) return;
      stream->send(Streams::event("state", answer.text));
    });
  };
  return reply;
}

HttpReply Routes::rationed(const std::function<Json()>& work) {
  HttpReply reply = http_error(429, std::string(kTooManyRequests));
  service_.handler().spend([&] { reply = {200, to_text(work())}; });
  return reply;
}

Json Routes::status() const {
  Json status = service_.status();
  status["connected"] = connected_();
  status["name"] = service_.topics().name();
  status["version"] = TWIND_VERSION;
  status["allow_set"] = service_.handler().allows_set();
  return status;
}

void Routes::sent(const ingest::Message& message) const {
  const auto output = service_.topics().output(message.topic);
  if (!output || message.payload.empty() || output->verb == "diagnosis") return;
  streams_.send(output->id, output->verb == "events" ? "event" : output->verb, message.payload);
}

void Routes::published(const Twin& twin, Time now, const Report& report) {
  within(kLongestSearch, host_, [&] { recent_.published(twin, now, report); });
  tracer_.follow(twin, now);
}

void Routes::admitted(const std::string& id, const Sample& sample) {
  const Twin& twin = *service_.find(id);
  recent_.admitted(twin, sample);
  trust_.admitted(twin, sample);
}

void Routes::announced(const std::string& id, Notice notice) {
  notice.time -= host_.skew();
  recent_.announced(*service_.find(id), notice);
}

void Routes::beat() {
  streams_.send("", "status", to_text(status()));
  const Time now = host_.now();
  for (const auto& [id, member] : service_.fleet().members()) {
    const Duration period = member.twin->spec().sync.publish;
    const bool seldom = period == Duration() || period > std::chrono::seconds(1);
    if (seldom && member.jobs_to_return == 0) tracer_.follow(*member.twin, now);
  }
}

}  // namespace twind::service
