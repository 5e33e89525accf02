#include "sim_core/units/udunits.hpp"

#include <memory>
#include <mutex>
#include <stdexcept>

#include <udunits2.h>

namespace twind {
namespace {

using System = std::unique_ptr<ut_system, decltype(&ut_free_system)>;

System read_database() {
  ut_set_error_message_handler(ut_ignore);
  System system(ut_read_xml(nullptr), ut_free_system);
  if (!system) throw std::runtime_error("cannot read the units database; install libudunits2-data");
  return system;
}

ut_status reduce(const ut_unit* unit, Unit& result);

ut_status reduce_base(const ut_unit* base, void* result) {
  Unit& unit = *static_cast<Unit*>(result);
  const std::string_view symbol = ut_get_symbol(base, UT_ASCII);
  for (std::size_t i = 0; i < unit.powers.size(); ++i) unit.powers[i] = symbol == Unit::kBases[i];
  unit.angle = symbol == "rad";
  return UT_SUCCESS;
}

ut_status reduce_product(const ut_unit* /*product*/, int count, const ut_unit* const* bases,
                         const int* powers, void* result) {
  Unit& unit = *static_cast<Unit*>(result);
  for (int i = 0; i < count; ++i) {
    Unit base;
    reduce_base(bases[i], &base);
    unit = unit * raised(base, powers[i]);
  }
  return UT_SUCCESS;
}

ut_status reduce_scaled(const ut_unit* /*scaled*/, double scale, const ut_unit* underlying,
                        double origin, void* result) {
  Unit& unit = *static_cast<Unit*>(result);
  const ut_status status = reduce(underlying, unit);
  unit.scale *= scale;
  unit.offset = origin * unit.scale;
  return status;
}

ut_status reduce(const ut_unit* unit, Unit& result) {
  const auto refuse = [](auto...) { return UT_MEANINGLESS; };
  const ut_visitor visitor{reduce_base, reduce_product, reduce_scaled, refuse, refuse};
  return ut_accept_visitor(unit, &visitor, &result);
}

}  // namespace

std::optional<Unit> listed_unit(const std::string& word) {
  static std::mutex mutex;  // The library keeps its status in globals.
  const std::scoped_lock lock(mutex);
  static const System system = read_database();
  std::unique_ptr<ut_unit, decltype(&ut_free)> found(
      ut_get_unit_by_symbol(system.get(), word.c_str()), ut_free);
  if (!found) found.reset(ut_get_unit_by_name(system.get(), word.c_str()));
  Unit unit;
  if (!found || reduce(found.get(), unit) != UT_SUCCESS) return std::nullopt;
  return unit;
}

}  // namespace twind
