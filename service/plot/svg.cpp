#include "service/plot/svg.hpp"

#include <cmath>
#include <iterator>

#include <fmt/format.h>

#include "sim_core/base/text.hpp"

namespace twind::plot {
namespace {

constexpr std::string_view kReplacement = "\uFFFD";

/// Removes the first character of a text that is not empty, and returns it if XML can show it.
std::string_view take_shown(std::string_view& text) {
  const std::string_view whole = text;
  const bool printable = is_printable(take_character(text).value_or(0));
  return printable ? whole.substr(0, whole.size() - text.size()) : kReplacement;
}

/// In units of the font's size.
double advance(std::string_view character) {
  const char first = character.front();
  if (character.size() > 1) return character.size() == 2 ? 0.72 : 1.0;
  if (std::string_view(" !'(),-./:;I[]fijlrt|").find(first) != std::string_view::npos) return 0.35;
  if (std::string_view("%@MWmw").find(first) != std::string_view::npos) return 0.96;
  return first >= '<' && first <= 'Z' ? 0.72 : 0.62;
}

long tenths(double pixels) { return std::lround(10 * pixels); }

}  // namespace

std::string escaped(std::string_view text) {
  std::string xml;
  while (!text.empty()) {
    const std::string_view character = take_shown(text);
    if (character.find_first_of("<>&\"'") == 0) {
      xml += fmt::format("&#{};", static_cast<int>(character.front()));
    } else {
      xml += character;
    }
  }
  return xml;
}

double Font::width(std::string_view text) const {
  double total = 0;
  while (!text.empty()) total += advance(take_shown(text));
  return total * size * (bold ? 1.13 : 1.0);
}

std::string Font::fitted(std::string_view text, double room) const {
  if (width(text) <= room) return std::string(text);
  std::string kept;
  for (room -= width("…"); !text.empty();) {
    const std::string_view character = take_shown(text);
    room -= width(character);
    if (room < 0) break;
    kept += character;
  }
  return kept + "…";
}

std::string Font::write(std::string_view text, double x, double y, Anchor anchor) const {
  if (text.empty()) return "";
  const std::string_view alignment = anchor == Anchor::middle ? R"( text-anchor="middle")"
                                     : anchor == Anchor::end  ? R"( text-anchor="end")"
                                                              : "";
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" font-size=\"{}\" fill=\"{}\"{}{}>{}</text>\n",
                     x, y, size, colour, bold ? R"( font-weight="600")" : "", alignment,
                     escaped(text));
}

Path& Path::move(double x, double y) {
  step('m', tenths(x), tenths(y));
  return *this;
}

Path& Path::line(double x, double y) {
  if (tenths(x) != x_ || tenths(y) != y_) step('l', tenths(x), tenths(y));
  return *this;
}

Path& Path::dot(double x, double y) {
  move(x, y);
  data_ += "h0";
  return *this;
}

Path& Path::box(double left, double top, double right, double bottom) {
  return move(left, top).line(right, top).line(right, bottom).line(left, bottom);
}

std::string Path::stroked(std::string_view colour, double width,
                          std::string_view attributes) const {
  if (data_.empty()) return "";
  return fmt::format("<path stroke=\"{}\" stroke-width=\"{}\" {} d=\"{}\"/>\n", colour, width,
                     attributes, data_);
}

std::string Path::filled(std::string_view colour, double opacity) const {
  if (data_.empty()) return "";
  return fmt::format("<path fill=\"{}\" fill-opacity=\"{}\" d=\"{}\"/>\n", colour, opacity, data_);
}

void Path::step(char command, long x, long y) {
  fmt::format_to(std::back_inserter(data_), "{}{}{}{}", command, static_cast<double>(x - x_) / 10,
                 y < y_ ? "" : " ", static_cast<double>(y - y_) / 10);
  x_ = x;
  y_ = y;
}

}  // namespace twind::plot
