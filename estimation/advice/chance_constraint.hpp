#pragma once

#include <span>
#include <vector>

namespace twind::estimation {

/// One requirement's EnsembleResult::margins.
using MarginRows = std::span<const std::vector<double>>;

/// The share of the members for which a requirement holds throughout. It fails for one that
/// diverged.
double share_that_holds(MarginRows rows);

/// The least margin between two checks is mostly that at one of them, so it has a kink where those
/// are equal, as they are at an optimum. This puts in the place of each check's two rows the
/// margins at that check and the one before, both less any dip in between. They say the same, and
/// are smooth.
void smooth_out(std::span<std::vector<double>> rows, std::size_t checks);

/// Each row's mean, over the members to which it applies. kSureMargin if it applies to none.
std::vector<double> mean_margins(MarginRows rows);

/// A joint chance constraint as one constraint for each row: the row's median, backed off by its
/// own spread times a factor that all rows share. The factor is such that the least of them is 0
/// when the requirement holds with just this probability.
std::vector<double> backed_off_margins(MarginRows rows, double probability);

}  // namespace twind::estimation
