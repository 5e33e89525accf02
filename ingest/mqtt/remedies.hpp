#pragma once

#include <string>
#include <string_view>

#include "ingest/mqtt/broker_terms.hpp"

namespace twind::ingest {

/// What to do about a broker that hangs up with this reason code, or with none if it is 0.
std::string remedy_for_loss(int code, std::string_view client_id);

/// Logs what the user loses by terms that a broker has newly narrowed.
void report_terms(const BrokerTerms& before, const BrokerTerms& granted, bool persistent);

}  // namespace twind::ingest
