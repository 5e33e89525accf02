#include "service/web/streams.hpp"

#include <fmt/core.h>

namespace twind::service {

bool Streams::has_room() {
  std::erase_if(listeners_, [](const Listener& listener) { return listener.stream.expired(); });
  return listeners_.size() < kMost;
}

void Streams::add(std::weak_ptr<HttpStream> stream, std::optional<std::string> id) {
  listeners_.push_back({std::move(stream), std::move(id)});
}

void Streams::send(std::string_view id, std::string_view name, std::string_view json) const {
  for (const Listener& listener : listeners_) {
    if (!id.empty() && listener.id != "" && listener.id != id) continue;
    if (const auto stream = listener.stream.lock()) stream->send(event(name, json));
  }
}

std::string Streams::event(std::string_view name, std::string_view json) {
  return fmt::format("event: {}\ndata: {}\n\n", name, json);
}

}  // namespace twind::service
