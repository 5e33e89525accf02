// Runs the commands of the README and the walkthrough, read from those pages. All that is added to
// a command is the address of the private broker.

#include "tests/end_to_end/live.hpp"

namespace twind {
namespace {

namespace fs = std::filesystem;

/// The lines inside a page's code blocks of one language.
Words code_lines(const std::string& page, const std::string& language) {
  Words lines;
  bool inside = false;
  for (const std::string& line : split(read_file(TWIND_SOURCE_DIR "/" + page), '\n')) {
    if (line.starts_with("```")) {
      inside = line == "```" + language;
    } else if (inside) {
      lines.push_back(line);
    }
  }
  return lines;
}

std::string joined(const Words& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return text;
}

class Manual : public Live {
 protected:
  /// Makes the folder look like a checkout that has been built.
  Manual() {
    fs::create_directory(folder_.file("build"));
    fs::create_symlink(TWIND_BINARY, folder_.file("build/twind"));
    fs::create_directory_symlink(TWIND_SOURCE_DIR "/examples", folder_.file("examples"));
  }

  /// The page's one command that starts so, with `more` added, for a shell in the folder.
  Words command(const std::string& start, const std::string& more = "") const {
    Words lines = code_lines(page_, "sh");
    std::erase_if(lines, [&](const std::string& line) { return !line.starts_with(start); });
    if (lines.size() != 1) throw std::runtime_error(page_ + " needs just one command " + start);
    const std::string line = lines[0].substr(0, lines[0].find(" # "));
    return {"env", "-C", folder_.path(), "sh", "-c", "exec " + line + " " + more};
  }

  static std::string output_of(const Words& argv) {
    const RunResult result = run(argv, {}, kPatience);
    EXPECT_EQ(result.status, 0) << argv.back() << '\n' << result.err;
    return result.out;
  }

  void start_twin() {
    client();
    launch(command("build/twind run", "--broker " + broker_.url()));
    expect_status("online");
  }

  std::string page_;
  const std::string port_ = std::to_string(broker_.port());
  const std::string address_ = "-h 127.0.0.1 -p " + port_;
};

TEST_F(Manual, TheReadmeWorksAsShown) {
  page_ = "README.md";
  folder_.write("motor.toml", joined(code_lines(page_, "toml")));
  start_twin();

  output_of(command("mosquitto_pub", address_));
  next("twind/motor1/state", [](const Json& state) { return state["status"] != "waiting"; });
  const Json state = Json::parse(output_of(command("mosquitto_sub", address_)));
  EXPECT_NEAR(state["values"]["speed"].get<double>(), 171.2, 10);

  const Json reply = Json::parse(output_of(command("mosquitto_rr", address_)));
  const Json shown = Json::parse(joined(code_lines(page_, "json"))).flatten();
  for (const auto& [pointer, value] : shown.items()) {
    EXPECT_TRUE(reply.contains(Json::json_pointer(pointer))) << pointer;
  }
  EXPECT_EQ(reply["token"], shown["/token"]);
  EXPECT_EQ(lines_with(log(), "warning"), 0);
}

TEST_F(Manual, TheWalkthroughConverges) {
  page_ = "docs/walkthrough.md";
  const std::string twin_file = read_file(TWIND_SOURCE_DIR "/examples/motor/speed_only.toml");
  EXPECT_THAT(twin_file, testing::EndsWith(joined(code_lines(page_, "toml"))));
  EXPECT_THAT(read_file(TWIND_SOURCE_DIR "/examples/motor/publish_speed.py"),
              testing::HasSubstr(joined(code_lines(page_, "python"))));

  output_of(command("build/twind simulate"));
  start_twin();
  const ChildProcess publisher(command("/usr/bin/python3", "--host 127.0.0.1 --port " + port_));
  counts_after(400);

  const Json state = Json::parse(output_of(command("mosquitto_rr", address_)));
  EXPECT_NEAR(state["values"]["b"].get<double>(), 5e-4, 5e-6);
  EXPECT_NEAR(state["values"]["speed"].get<double>(), 12 / 0.07, 0.5);
  EXPECT_NEAR(state["values"]["current"].get<double>(), 12 / 7.0, 0.02);
  EXPECT_EQ(Json::parse(output_of(command("mosquitto_sub", address_ + " -C 1")))["id"], "motor1");
  EXPECT_EQ(lines_with(log(), "warning"), 0);
}

}  // namespace
}  // namespace twind
