#pragma once

#include <optional>
#include <string_view>

#include "service/web/http.hpp"

namespace twind::service {

/// One of the files of page/ or of dygraphs, which are built into the binary; "/" is the page.
std::optional<HttpReply> page_file(std::string_view path);

}  // namespace twind::service
