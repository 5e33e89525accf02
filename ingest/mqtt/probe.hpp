#pragma once

#include <optional>
#include <string>

#include "ingest/mqtt/address.hpp"
#include "ingest/mqtt/link.hpp"

namespace twind::ingest {

/// Throws InputError unless each TLS file holds what its flag says, and the key fits the
/// certificate.
void check_tls_contents(const LinkOptions& options);

/// Why a broker cannot be reached, with the remedy, or empty if nothing is amiss below MQTT. Paho
/// reports all such failures alike, so this connects by itself to see. It sends no login, and
/// gives each step a second.
std::optional<std::string> probe_transport(const BrokerAddress& address,
                                           const LinkOptions& options);

}  // namespace twind::ingest
