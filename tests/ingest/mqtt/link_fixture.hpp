#pragma once

#include <gtest/gtest.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/spdlog.h>

#include "tests/support/client.hpp"
#include "tools/process/private_broker.hpp"

namespace twind::ingest {

/// Keeps all that is logged, down to the trace level.
class Link : public testing::Test {
 protected:
  Link() {
    auto sink = std::make_shared<spdlog::sinks::basic_file_sink_mt>(folder_.file("log"));
    spdlog::set_default_logger(std::make_shared<spdlog::logger>("test", sink));
    spdlog::set_level(spdlog::level::trace);
    spdlog::flush_on(spdlog::level::trace);
  }
  ~Link() override { spdlog::set_default_logger(usual_logger_); }

  testing::AssertionResult logs(std::string_view words) const {
    const bool found =
        eventually([&] { return folder_.read("log").find(words) != std::string::npos; });
    return testing::AssertionResult(found) << "the log is: " << folder_.read("log");
  }

  // What mosquitto's own client prints for the first message on a topic.
  static std::string first_on(const tools::PrivateBroker& broker, const std::string& topic) {
    return run({"mosquitto_sub", "-L", broker.url() + "/" + topic, "-C", "1", "-W", "20"}).out;
  }

  TempFolder folder_;
  std::shared_ptr<spdlog::logger> usual_logger_ = spdlog::default_logger();
};

}  // namespace twind::ingest
