#pragma once

/// Reads the values in a URL's query.

#include "service/web/http.hpp"
#include "service/wire/payloads.hpp"

namespace twind::service {

/// A query as the body of a request over MQTT.
Json as_request(const HttpQuery& query);

/// `usual` if the key is absent. Throws InputError for anything else out of range.
std::size_t whole_number(const HttpQuery& query, const std::string& key, std::size_t usual,
                         std::size_t least, std::size_t most);

}  // namespace twind::service
