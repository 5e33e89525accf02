#include "service/web/page_files.hpp"

#include <utility>

namespace twind::service {
namespace {

using Embedded = std::pair<std::string_view, std::string_view>;

const Embedded kPageFiles[] = {
#include "dygraph_files.inc"
#include "page_files.inc"
};

std::string media_type(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

}  // namespace

std::optional<HttpReply> page_file(std::string_view path) {
  if (path == "/") path = "/index.html";
  if (path == "/dygraph.js") path = "/dygraph.min.js";
  if (path == "/dygraph.css") path = "/dygraph.min.css";
  for (const auto& [name, text] : kPageFiles) {
    if (path.starts_with('/') && path.substr(1) == name) {
      return HttpReply{200, std::string(text), media_type(name)};
    }
  }
  return std::nullopt;
}

}  // namespace twind::service
