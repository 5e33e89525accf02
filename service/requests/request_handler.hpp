#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

#include "service/fleet/fleet.hpp"

namespace twind::service {

/// One request, however it came.
struct Request {
  std::string_view id;
  std::string_view verb;  ///< "get", "history", "forecast", "advise" or "set".
  std::string_view body;
  Time arrival{};               ///< On the paced clock.
  std::string refusal{};        ///< If not empty, the error to answer with.
  std::stop_token abandoned{};  ///< Is stopped, on this thread, once nobody waits for the answer.
  Duration queued{};            ///< As Message::queued.
};

struct Answer {
  enum class Kind { fine, bad_request, forbidden, unknown_twin, busy, our_fault };

  Kind kind = Kind::fine;
  std::string text{};  ///< JSON; `{"error": ...}` unless all is fine.
};

inline constexpr std::string_view kTooManyRequests = "too many requests; ask again later";

/// Answers requests (docs/reference/topics.md), and keeps them from crowding out the twins.
class RequestHandler {
 public:
  using Reply = std::function<void(Answer)>;

  /// A request uses up this much of an allowance that grows with real time, or twice as long as it
  /// held the loop if that is more. Unused allowance is saved up to kSavedAllowance.
  static constexpr Duration kLeastCharge = std::chrono::milliseconds(1);
  static constexpr Duration kSavedAllowance = std::chrono::seconds(2);

  /// All must outlive it.
  RequestHandler(Host& host, Fleet& fleet, Forecaster& forecaster, Counts& counts,
                 Publisher& publisher)
      : host_(host),
        fleet_(fleet),
        forecaster_(forecaster),
        counts_(counts),
        publisher_(publisher) {}

  /// Until this is called, `set` requests are refused.
  void allow_set() { set_allowed_ = true; }
  bool allows_set() const { return set_allowed_; }

  /// `reply` is called once, on this thread, now or later, unless the process stops first.
  void ask(const Request& request, const Reply& reply);

  /// Counts a request, and does its work if the allowance lets it.
  bool spend(const std::function<void()>& work);

 private:
  struct Retelling;

  void answer(const Request& request, const Reply& reply);
  void serve(Fleet::Member& member, const Request& request, const Json& body, const Reply& reply);
  void tell_history(Twin& twin, const Json& body, const Request& request, const Reply& reply);
  void go_on_with(const std::shared_ptr<Retelling>& retelling);
  void start_forecast(Fleet::Member& member, const Json& body, const Request& request,
                      const Reply& reply);
  void set(Fleet::Member& member, const Json& body, const Request& request);
  void require_started(const Twin& twin) const;

  Host& host_;
  Fleet& fleet_;
  Forecaster& forecaster_;
  Counts& counts_;
  Publisher& publisher_;
  double spent_until_ = 0;  ///< In real seconds since `first_`.
  Time first_ = kNever;
  bool set_allowed_ = false;
  std::size_t retold_ = 0;  ///< Samples that `history` requests under way have copied.
};

}  // namespace twind::service
