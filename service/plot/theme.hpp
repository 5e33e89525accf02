#pragma once

#include <array>
#include <string_view>

#include "service/plot/svg.hpp"

namespace twind::plot {

inline constexpr std::string_view kTypefaces =
    "Inter, 'Segoe UI', 'Helvetica Neue', Arial, 'DejaVu Sans', sans-serif";

inline constexpr std::string_view kPaper = "#ffffff";
inline constexpr std::string_view kInk = "#1c2530";
inline constexpr std::string_view kSoftInk = "#5b6673";
inline constexpr std::string_view kAxisColour = "#aab3bd";
inline constexpr std::string_view kGridColour = "#e8ebef";

/// Hues from Okabe and Ito's palette, which people with any colour vision can tell apart.
inline constexpr std::array<std::string_view, 6> kEstimateColours = {
    "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", kInk};
inline constexpr std::array<std::string_view, 3> kReadingColours = {"#8793a1", "#e69f00",
                                                                    "#009e73"};
inline constexpr std::array<std::string_view, 3> kStepColours = {"#44505e", "#009e73", "#cc79a7"};
inline constexpr std::array<std::string_view, 2> kReferenceColours = {"#d55e00", kInk};
inline constexpr std::string_view kForecastColour = "#009e73";
inline constexpr std::string_view kSpanColour = "#e69f00";

inline constexpr Font kTitleFont{20, kInk, true};
inline constexpr Font kSubtitleFont{13, kSoftInk};
inline constexpr Font kNameFont{14, kInk, true};
inline constexpr Font kLabelFont{12, kSoftInk};
inline constexpr Font kNoteFont{11, kInk};

}  // namespace twind::plot
