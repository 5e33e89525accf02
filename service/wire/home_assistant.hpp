#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ingest/message.hpp"
#include "service/twin/twin_spec.hpp"
#include "service/wire/topics.hpp"

/// Home Assistant's MQTT discovery, by device (docs/guides/home-assistant.md).
namespace twind::service::home_assistant {

inline constexpr std::string_view kStatusTopic = "homeassistant/status";

/// Whether the message says that Home Assistant has just started, and wants to be told again.
bool has_started(const ingest::Message& message);

std::string config_topic(const Topics& topics, std::string_view id);

/// With `before`, the twin's spec until now, it also removes the entities that are gone.
std::string config_payload(const Topics& topics, const TwinSpec& spec, const std::string& id,
                           const TwinSpec* before = nullptr);

}  // namespace twind::service::home_assistant
