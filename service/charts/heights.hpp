#pragma once

namespace twind::service {

/// Of a chart's panels, beside the usual 1.
inline constexpr double kMeasuredHeight = 1.3, kInputHeight = 0.6;

}  // namespace twind::service
