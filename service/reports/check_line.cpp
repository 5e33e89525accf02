#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "service/reports/check_report.hpp"
#include "service/wire/payloads.hpp"

namespace twind::service {
namespace {

constexpr const char* kCaution =
    "Loads come from mean times, and leave out blocking; `twind simulate` shows its effect.\n"
    "Agreement with the model is not agreement with the equipment.";

double load_of(const line::Load& load) { return load.demand / load.capacity; }

}  // namespace

std::string line_report(const std::string& file, const line::Layout& layout,
                        const std::vector<std::string>& warnings, bool json) {
  const std::vector<line::Load> loads = line::loads_of(layout);
  const auto busiest =
      static_cast<std::size_t>(std::ranges::max_element(loads, {}, load_of) - loads.begin());
  Json machines;
  std::string text = fmt::format("{}: a production line\n\n{:>8}{:>12}{:>14}\n", file, "load",
                                 "gets (1/h)", "can do (1/h)");
  for (std::size_t m = 0; m < loads.size(); ++m) {
    const std::string& name = layout.machines[m].name;
    machines[name] = {
        {"load", load_of(loads[m])}, {"demand", loads[m].demand}, {"capacity", loads[m].capacity}};
    text += fmt::format("{:7.0f}%{:12.1f}{:14.1f}  {}{}\n", 100 * load_of(loads[m]),
                        3600 * loads[m].demand, 3600 * loads[m].capacity, name,
                        m == busiest ? ", the bottleneck" : "");
  }
  if (json) {
    return to_text({{"file", file},
                    {"kind", "line"},
                    {"machines", machines},
                    {"bottleneck", layout.machines[busiest].name},
                    {"warnings", warnings},
                    {"caveat", kCaution},
                    {"caution", kCaution}}) +
           "\n";
  }
  text += warnings.empty() ? "\nNo dead end and no overload.\n" : "\nWarnings\n";
  for (const std::string& warning : warnings) text += fmt::format("  {}\n", warning);
  return fmt::format("{}\n{}\n", text, kCaution);
}

}  // namespace twind::service
