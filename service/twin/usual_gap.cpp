#include "service/twin/usual_gap.hpp"

#include <span>

#include "sim_core/base/archive.hpp"

namespace twind::service {

void UsualGap::serialise(Archive& archive) {
  Record::Numbers seconds(seconds_.begin(), seconds_.end());
  archive.serialise("newest", newest_);
  archive.serialise("seconds", std::span<double>(seconds));
  for (std::size_t i = 0; i < seconds_.size(); ++i) {
    archive.require(seconds[i] >= 0 && seconds[i] < 1e10, "seconds");
    seconds_[i] = static_cast<float>(seconds[i]);
  }
}

}  // namespace twind::service
