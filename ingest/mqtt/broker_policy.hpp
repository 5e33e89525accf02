#pragma once

#include <cstddef>
#include <limits>

#include "ingest/mqtt/broker_terms.hpp"
#include "ingest/mqtt/log_throttle.hpp"
#include "ingest/mqtt/rate_limiter.hpp"

namespace twind::ingest {

/// How a broker must be treated: what was stated, and what its refusals have taught since. It
/// outlasts a connection, so that the next one does not make the same mistake.
struct BrokerPolicy {
  // The strictest of the large cloud brokers' limits.
  static constexpr double kCautiousPublishRate = 100;
  static constexpr double kCautiousSubscribeRate = 5;
  static constexpr std::size_t kCautiousBatch = 8;

  BrokerPolicy(const BrokerTerms& stated, BrokerRates rates)
      : terms(stated),
        publishes(rates.publish, kCautiousPublishRate),
        subscribes(rates.subscribe, kCautiousSubscribeRate) {}

  BrokerTerms terms;  ///< With which to connect.
  RateLimiter publishes;
  RateLimiter subscribes;
  std::size_t most_filters = std::numeric_limits<std::size_t>::max();  ///< In one packet.
  int hang_ups = 0;  ///< Connections in a row that broke while a SUBSCRIBE was unanswered.
  LogThrottle throttled;
};

}  // namespace twind::ingest
