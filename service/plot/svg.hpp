#pragma once

#include <string>
#include <string_view>

namespace twind::plot {

/// Any bytes as XML character data. Control characters and invalid UTF-8 become U+FFFD.
std::string escaped(std::string_view text);

enum class Anchor { start, middle, end };

/// Sizes are in pixels. The viewer picks the typeface, so widths are generous estimates.
struct Font {
  double size = 12;
  std::string_view colour;
  bool bold = false;

  double width(std::string_view text) const;

  /// The text, cut short with an ellipsis if it is wider than `room`.
  std::string fitted(std::string_view text, double room) const;

  /// A <text> element with its baseline at `y`. Escapes the text.
  std::string write(std::string_view text, double x, double y, Anchor anchor = Anchor::start) const;
};

/// A <path> element, kept short by relative steps in tenths of a pixel.
class Path {
 public:
  Path& move(double x, double y);
  Path& line(double x, double y);

  /// A stroke of no length, which shows as a disc as wide as the stroke.
  Path& dot(double x, double y);
  Path& box(double left, double top, double right, double bottom);

  /// Each gives nothing for an empty path. `attributes` is XML, and is not escaped.
  std::string stroked(std::string_view colour, double width,
                      std::string_view attributes = "") const;
  std::string filled(std::string_view colour, double opacity = 1) const;

 private:
  void step(char command, long x, long y);

  std::string data_;
  long x_ = 0;
  long y_ = 0;
};

}  // namespace twind::plot
