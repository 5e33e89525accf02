#pragma once

#include <csignal>
#include <fstream>
#include <sstream>
#include <utility>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/end_to_end/twind_program.hpp"
#include "tests/support/client.hpp"
#include "tools/process/private_broker.hpp"

namespace twind {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

inline std::string read_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

inline Words split(const std::string& text, char mark) {
  Words parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, mark);) parts.push_back(part);
  return parts;
}

inline std::ptrdiff_t lines_with(const std::string& text, std::string_view word) {
  return std::ranges::count_if(split(text, '\n'), [&](const std::string& line) {
    return line.find(word) != std::string::npos;
  });
}

/// A page's code blocks of one language.
inline Words code_blocks(const std::string& page, const std::string& language) {
  Words blocks;
  bool inside = false;
  for (const std::string& line : split(read_file(TWIND_SOURCE_DIR "/" + page), '\n')) {
    if (line.starts_with("```")) {
      inside = line == "```" + language;
      if (inside) blocks.emplace_back();
    } else if (inside) {
      blocks.back() += line + '\n';
    }
  }
  return blocks;
}

/// A private broker, a client that hears all that twind says on it, and room for a daemon.
class Live : public testing::Test {
 protected:
  static constexpr const char* kStatus = "twind/_service/twind";

  void TearDown() override {
    if (HasFailure()) std::cerr << "The daemon's log:\n" << log();
  }

  Client& client() {
    if (!client_) client_.emplace(broker_.url(), Words{"twind/#", "other/#"});
    return *client_;
  }

  void launch(const Words& argv) {
    daemon_.emplace(
        argv, tools::ChildStreams{.output = folder_.file("out"), .errors = folder_.file("log")});
  }

  /// Starts `twind run`, and returns once it is online.
  void start(Words arguments) {
    client();
    arguments.insert(arguments.begin(), {tested_twind(), "run", "--broker", broker_.url()});
    launch(arguments);
    expect_status("online");
  }

  /// The first payload on the topic that is wanted. Throws if none comes.
  Json next(const std::string& topic, const std::function<bool(const Json&)>& wanted = {}) {
    const auto message = client().wait_for(topic, [&](const ingest::Message& candidate) {
      return !wanted || wanted(Json::parse(candidate.payload));
    });
    if (!message) throw std::runtime_error("the message awaited on " + topic + " never came");
    return Json::parse(message->payload);
  }

  void expect_status(const std::string& status) {
    status_ = next(kStatus, [&](const Json& payload) { return payload.at("status") == status; });
  }

  /// The counts, once the daemon has had this many messages.
  Json counts_after(std::int64_t messages) {
    const auto has_them = [&](const Json& status) {
      return status.contains("counts") && status["counts"]["messages"] >= messages;
    };
    // A backlog may be in before the daemon says that it is online, and then nothing new follows.
    const Json first = std::exchange(status_, Json());
    return (has_them(first) ? first : next(kStatus, has_them)).at("counts");
  }

  Json ask(const std::string& id, const std::string& verb, const std::string& request = "{}") {
    client().publish("twind/" + id + "/" + verb, request);
    return next("twind/" + id + "/reply");
  }

  void replay(Words arguments) {
    arguments.insert(arguments.begin(), {"replay", "--broker", broker_.url()});
    const RunResult result = run_twind(arguments);
    ASSERT_EQ(result.status, 0) << result.err;
  }

  std::string log() const { return read_file(folder_.file("log")); }

  TempFolder folder_;
  tools::PrivateBroker broker_;
  std::optional<Client> client_;
  std::optional<tools::ChildProcess> daemon_;

 private:
  Json status_;  ///< The one that expect_status() has used up.
};

}  // namespace twind
