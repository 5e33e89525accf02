#include "tools/cli/usage.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "tools/cli/flag_value.hpp"

namespace twind::tools {
namespace {

constexpr std::string_view kManualOpening = R"(.SH NAME
twind \- a real-time digital-twin daemon
.SH SYNOPSIS
.B twind
.I COMMAND
.RI [ ARGUMENTS ]
.br
.B twind
.BR \-\-help " | " \-\-version " | " \-\-manual
.SH DESCRIPTION
twind keeps a model in step with a real asset, from its MQTT telemetry.
A model file says how a kind of asset behaves, and a twin file ties a model to an asset's signals.
Start with
.BR "twind demo" .
.PP
A duration, D, is 50ms, 10s, 5min, 2h, 1d or a number of seconds.
Results go to standard output, and the log to standard error.
)";

constexpr std::string_view kManualClosing = R"(.SH ENVIRONMENT
A variable in brackets above stands in when its flag is absent.
For a flag that may be repeated, it is a list with commas.
.TP
.B TWIND_PASSWORD
The password for the broker. It has no flag, since other users can read a command line.
.SH EXIT STATUS
0 when done, 2 for a bad argument or file, and 1 for any other failure.
.SH FILES
These are the places of the Debian package.
.TP
.I /etc/twind/twins/*.toml
The twins that twind.service runs.
.TP
.I /etc/twind/twind.env
The service's settings.
.TP
.I /var/lib/twind/twind.db
The service's store.
.TP
.I /usr/share/doc/twind/
The full manual and the examples.
.SH SEE ALSO
.BR mosquitto (8),
.BR systemctl (1)
)";

/// Text that roff shows as it is, also where a line starts with a dot.
std::string roff(std::string_view text) {
  return "\\&" +
         absl::StrReplaceAll(std::string(text),
                             {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"\n", "\n\\&"}});
}

std::string roff_list(std::span<const Flag> flags) {
  std::string list;
  for (const Flag& flag : flags) {
    list += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(flag.usage), roff(help_of(flag)));
  }
  return list;
}

}  // namespace

std::string name_of(const Flag& flag) { return flag.usage.substr(0, flag.usage.find(' ')); }

bool is_positional(const Flag& flag) { return !flag.usage.starts_with("--"); }

bool takes_many(const Flag& flag) {
  return std::holds_alternative<std::vector<std::string>*>(flag.field);
}

std::string help_of(const Flag& flag) {
  std::string help = flag.help;
  if (flag.required) {
    help += is_positional(flag) ? "" : " (required)";
  } else if (const std::string preset = show_field(flag.field); !preset.empty()) {
    help += fmt::format(" (default: {})", preset);
  }
  return flag.variable.empty() ? help : fmt::format("{} [{}]", help, flag.variable);
}

std::string usage_of(const Command& command) {
  std::string usage = "twind " + command.name;
  bool has_more = false;
  for (const Flag& flag : command.flags) {
    const std::string word = flag.usage + (is_positional(flag) && takes_many(flag) ? "..." : "");
    if (flag.required) {
      usage += " " + word;
    } else if (is_positional(flag)) {
      usage += " [" + word + "]";
    } else {
      has_more = true;
    }
  }
  return has_more ? usage + " [FLAGS]" : usage;
}

std::string manual_page(std::span<const Command> commands, std::span<const Flag> common,
                        std::string_view version) {
  std::string page = fmt::format(".TH TWIND 1 \"\" \"twind {}\"\n.nh\n.ad l\n{}.SH COMMANDS\n",
                                 version, kManualOpening);
  for (const Command& command : commands) {
    page += fmt::format(".SS {}\n{}.\n{}.PP\nExample:\n.RS\n.EX\n{}\n.EE\n.RE\n",
                        roff(usage_of(command)), roff(command.summary), roff_list(command.flags),
                        roff(command.example));
  }
  return fmt::format("{}.SH FLAGS OF EVERY COMMAND\n{}{}", page, roff_list(common), kManualClosing);
}

}  // namespace twind::tools
