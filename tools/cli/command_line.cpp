// The only file that includes CLI11, which is slow to compile. CLI11 splits the arguments and lays
// out the help; values are read in flag_value.cpp, so that every fault is told in one manner.

#include "tools/cli/command_line.hpp"

#include <algorithm>
#include <cstdlib>
#include <iterator>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"
#include "tools/cli/flag_value.hpp"
#include "tools/cli/logging.hpp"
#include "tools/cli/usage.hpp"

namespace twind::tools {
namespace {

constexpr std::size_t kHelpColumn = 28;

/// Shows a flag as "--until D", and leaves the rest to its help text.
class HelpLayout : public CLI::Formatter {
 public:
  explicit HelpLayout(std::string usage) : usage_(std::move(usage)) {
    column_width(kHelpColumn);
    label("Positionals", "Arguments");
  }

  std::string make_usage(const CLI::App*, std::string) const override {
    return "\nUsage: " + usage_ + "\n";
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_option_text();
  }

 private:
  std::string usage_;
};

void declare(CLI::App& app, const Flag& flag) {
  const std::string name = name_of(flag);
  const std::string help = help_of(flag);
  CLI::Option* option = std::holds_alternative<bool*>(flag.field)
                            ? app.add_flag(name, help)
                            : app.add_option(name, CLI::callback_t{}, help);
  option->option_text(flag.usage.substr(name.size()))->take_all();
  if (is_positional(flag) && takes_many(flag)) option->expected(1, -1)->allow_extra_args();
}

void declare(CLI::App& app, const Command& command) {
  CLI::App* sub = app.add_subcommand(command.name, command.summary)->group("Commands");
  sub->set_help_flag("-h,--help", "Show this help");
  sub->formatter(std::make_shared<HelpLayout>(usage_of(command)));
  sub->footer("Example:\n  " + CLI::detail::find_and_replace(command.example, "\n", "\n  "));
  for (const Flag& flag : command.flags) declare(*sub, flag);
}

[[noreturn]] void refuse_command(std::string_view word, std::span<const Command> commands) {
  std::vector<std::string> names;
  for (const Command& command : commands) names.push_back(command.name);
  if (word.starts_with('-')) {
    const std::vector<std::string> flags{"--help", "--version"};
    throw InputError(fmt::format("unknown flag {} before the command; {}", in_quotes(word),
                                 suggest(word, flags)));
  }
  throw InputError(fmt::format("unknown command {}; {}", in_quotes(word), suggest(word, names)));
}

[[noreturn]] void refuse_argument(std::string_view word, const Command& command) {
  if (!word.starts_with('-') || word == "-") {
    throw InputError(fmt::format("unexpected argument {}; the usage is: {}", in_quotes(word),
                                 usage_of(command)));
  }
  std::vector<std::string> names;
  for (const Flag& flag : command.flags) {
    if (!is_positional(flag)) names.push_back(name_of(flag));
  }
  names.emplace_back("--help");
  word = word.substr(0, word.find('='));
  throw InputError(
      fmt::format("{} has no flag {}; {}", command.name, in_quotes(word), suggest(word, names)));
}

/// What was typed for a flag, or else what its variable holds: for a flag that may be repeated, a
/// list with commas. `parsed` is null if the arguments name no command.
std::vector<std::string> values_of(const Flag& flag, const CLI::App* parsed) {
  std::vector<std::string> values;
  if (parsed != nullptr) values = parsed->get_option(name_of(flag))->results();
  const char* text = flag.variable.empty() ? nullptr : std::getenv(flag.variable.c_str());
  if (!values.empty() || text == nullptr || *text == '\0') return values;
  if (!takes_many(flag)) return {text};
  for (const std::string& part : CLI::detail::split(text, ',')) {
    if (!trimmed(part).empty()) values.emplace_back(trimmed(part));
  }
  return values;
}

/// False if the flag is not given, and so keeps its default.
bool fill(const Flag& flag, const CLI::App* parsed) {
  const std::string name = name_of(flag);
  const std::vector<std::string> values = values_of(flag, parsed);
  if (values.empty()) return false;
  if (takes_many(flag)) {
    std::get<std::vector<std::string>*>(flag.field)->clear();
  } else if (values.size() > 1) {
    throw InputError(fmt::format("{} is given {} times; keep one", name, values.size()));
  }
  const std::string label =
      flag.variable.empty() ? name : fmt::format("{} (or {})", name, flag.variable);
  for (const std::string& value : values) set_field(flag.field, value, label);
  return true;
}

void fill(const Command& command, const CLI::App& parsed) {
  for (const std::string& word : parsed.remaining()) {
    if (word != "--") refuse_argument(word, command);
  }
  for (const Flag& flag : command.flags) {
    if (fill(flag, &parsed) || !flag.required) continue;
    throw InputError(fmt::format("{} needs {}, as in: {}", command.name, flag.usage,
                                 command.example.substr(0, command.example.find('\n'))));
  }
}

/// The flags that every command takes.
struct LogFlags {
  std::string format = "text";
  std::string level = "info";
  Flag format_flag{"--log-format FORMAT", &format, "text, or json for one object a line", false,
                   "TWIND_LOG_FORMAT"};
  Flag level_flag{"--log-level LEVEL", &level, "debug, info, warning or error", false,
                  "TWIND_LOG_LEVEL"};

  void apply(const CLI::App& app) const {
    const std::vector<CLI::App*> named = app.get_subcommands();
    const CLI::App* parsed = named.empty() ? nullptr : named.front();
    if (fill(format_flag, parsed)) set_log_format(format);
    if (fill(level_flag, parsed)) set_log_level(level);
  }
};

}  // namespace

int run_command_line(std::span<const Command> commands, int argc, const char* const* argv) {
  LogFlags log;
  const std::vector<Flag> common{log.level_flag, log.format_flag};
  std::vector<Command> complete(commands.begin(), commands.end());
  for (Command& command : complete) std::ranges::copy(common, std::back_inserter(command.flags));

  CLI::App app("twind keeps a model in step with a real asset, from its MQTT telemetry.", "twind");
  app.allow_extras()->require_subcommand(0, 1);
  app.option_defaults()->group("Flags");
  app.set_help_flag("-h,--help", "Show this help");
  for (const Command& command : complete) declare(app, command);
  app.set_version_flag("--version", "twind " TWIND_VERSION, "Show the version");
  const CLI::Option* manual =
      app.add_flag("--manual")->description("Print the page for 'man -l -'");
  app.formatter(std::make_shared<HelpLayout>("twind COMMAND [ARGUMENTS]"));
  app.footer("Start with 'twind demo'. 'twind COMMAND --help' gives its flags and an example.");

  std::string fault;
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ArgumentMismatch&) {
    // A flag takes the next word whatever it is, so only the last one can go without.
    fault = fmt::format("{} needs a value after it", in_quotes(argv[argc - 1]));
  } catch (const CLI::ParseError& error) {
    fault = fmt::format("{}; add --help to see the usage", error.what());
  }
  log.apply(app);  // First, so that a fault in the arguments is told in the chosen format.
  if (!fault.empty()) throw InputError(fault);
  const bool wants_help = argc > 1 && std::string_view(argv[1]) == "help";
  const std::size_t understood = wants_help ? 1 : 0;
  if (app.remaining_size() > understood) refuse_command(app.remaining()[understood], commands);
  if (wants_help) {
    fmt::print("{}", app.help());  // That of the command, if one follows.
    return 0;
  }
  if (manual->count() > 0) {
    fmt::print("{}", manual_page(commands, common, TWIND_VERSION));
    return 0;
  }
  for (const Command& command : complete) {
    if (!app.got_subcommand(command.name)) continue;
    fill(command, *app.get_subcommand(command.name));
    return command.run();
  }
  fmt::print(stderr, "{}", app.help());
  return kExitBadInput;
}

}  // namespace twind::tools
