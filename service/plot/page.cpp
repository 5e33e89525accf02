// Lays a figure out on the page: headings, legends, axes, spans and events.

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <system_error>

#include <fmt/format.h>

#include "service/plot/draw.hpp"
#include "service/plot/figure.hpp"
#include "service/plot/svg.hpp"
#include "service/plot/theme.hpp"
#include "service/plot/ticks.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::plot {
namespace {

constexpr double kPageWidth = 960;
constexpr double kMargin = 32;
constexpr double kRight = kPageWidth - kMargin;
constexpr double kPanelHeight = 170;
constexpr double kRow = 18;
constexpr double kWidestLabel = 240;
constexpr double kKeyGap = 18;
constexpr double kSpanOpacity = 0.13;

double height_of(const Panel& panel) {
  return std::round(kPanelHeight * (panel.height > 0.5 ? std::min(panel.height, 3.0) : 0.5));
}

bool is_empty(const Panel& panel) {
  const auto blank = [](const Series& series) {
    return series.values.buckets().empty() && series.lows.buckets().empty();
  };
  return std::ranges::all_of(panel.series(), blank) && panel.levels().empty() &&
         panel.marks(Mark::late).empty() && panel.marks(Mark::refused).empty();
}

std::vector<ValueTick> ticks_of(const Panel& panel) {
  if (is_empty(panel)) return {};
  return value_ticks(value_range(panel), std::max(5, static_cast<int>(height_of(panel) / 26)));
}

/// The middle of its pixel, where a thin line is sharp.
double crisp(double place) { return std::floor(place) + 0.5; }

/// Writes one figure from top to bottom.
class Page {
 public:
  Page(const Figure& figure, std::size_t detail, double top)
      : figure_(figure), detail_(detail), notes_(fmt::format("notes{}", top)), y_(top) {
    frame_.times = time_range(figure);
    frame_.left = kMargin;
    frame_.right = kRight;
    for (const Panel& panel : figure.panels()) {
      for (const ValueTick& tick : ticks_of(panel)) {
        frame_.left = std::max(frame_.left, std::ceil(kMargin + kLabelFont.width(tick.label) + 8));
      }
    }
    choose_time_ticks();
    add_titles();
    for (const Panel& panel : figure.panels()) {
      add_heading(panel);
      if (&panel == &figure.panels().front()) add_notes();
      add_panel(panel);
    }
    if (!figure.panels().empty()) add_time_axis();
  }

  const std::string& body() const { return body_; }
  double bottom() const { return y_; }

 private:
  /// As many as have room for their labels.
  void choose_time_ticks() {
    for (int parts = 12; parts >= 2; --parts) {
      time_ticks_ = time_ticks(frame_.times, figure_.axis, parts);
      const double room = (frame_.right - frame_.left) / parts - kKeyGap;
      const auto fits = [room](const TimeTick& t) { return kLabelFont.width(t.label) <= room; };
      if (std::ranges::all_of(time_ticks_, fits)) return;
    }
  }

  void add_titles() {
    const auto add = [this](const Font& font, const std::string& text, double advance) {
      if (text.empty()) return;
      y_ += advance;
      body_ += font.write(font.fitted(text, kRight - kMargin), kMargin, y_);
    };
    add(kTitleFont, figure_.title, 36);
    add(kSubtitleFont, figure_.subtitle, 23);
  }

  /// The name and unit, and to their right the legend, on as many rows as it needs.
  void add_heading(const Panel& panel) {
    y_ += 36;
    const std::string name = kNameFont.fitted(panel.name(), 1.5 * kWidestLabel);
    const std::string unit = kLabelFont.fitted(panel.unit(), kWidestLabel / 2);
    body_ += fmt::format(
        R"(<text x="{}" y="{}" font-size="{}" fill="{}"><tspan font-size="{}" font-weight="600" )"
        "fill=\"{}\">{}</tspan><tspan dx=\"8\">{}</tspan></text>\n",
        kMargin, y_, kLabelFont.size, kLabelFont.colour, kNameFont.size, kNameFont.colour,
        escaped(name), escaped(unit));

    const double room = kRight - kMargin - kNameFont.width(name) - kLabelFont.width(unit) - 30;
    std::string row;
    double x = 0;
    const auto end_row = [&] {
      body_ += fmt::format("<g transform=\"translate({:.0f} {})\">\n{}</g>\n", kRight + kKeyGap - x,
                           y_ - 4, row);
      row.clear();
      x = 0;
    };
    for (const Key& key : legend_keys(panel)) {
      const std::string label = kLabelFont.fitted(key.label, kWidestLabel);
      const double width = kSwatchWidth + 6 + kLabelFont.width(label);
      if (x + width > room) {
        end_row();
        y_ += kRow;
      }
      row += fmt::format("<g transform=\"translate({:.0f})\">{}{}</g>\n", x, key.swatch,
                         kLabelFont.write(label, kSwatchWidth + 6, 4));
      x += width + kKeyGap;
    }
    end_row();
    y_ += 16;
  }

  /// Writes a label from `x` on, unless it would touch the last one. Says whether it did.
  bool add_note(std::string_view text, double x, double& taken_to) {
    const std::string label = kNoteFont.fitted(text, kWidestLabel);
    const double width = kNoteFont.width(label);
    const double start = x + 4 + width > frame_.right ? x - 4 - width : x + 4;
    if (std::min(start, x) < taken_to) return false;
    body_ += start > x ? kNoteFont.write(label, start, y_ + 12)
                       : kNoteFont.write(label, x - 4, y_ + 12, Anchor::end);
    taken_to = std::max(start + width, x) + 8;
    return true;
  }

  /// A row for the labels of spans and one for those of events. Their shading and lines are drawn
  /// once, one pixel high, and every panel stretches a copy behind its data.
  void add_notes() {
    std::vector<Span> spans = figure_.spans();
    std::ranges::stable_sort(spans, {}, &Span::start);
    const double bottom = y_ + (spans.empty() ? 0 : kRow) + (figure_.events().empty() ? 0 : kRow);
    Path shade, tabs, lines, stubs;
    double taken_to = 0;
    for (const Span& span : spans) {
      const double left = frame_.x(span.start);
      const double right = std::max(frame_.x(span.end), left + 1);
      shade.box(left, 0, right, 1);
      tabs.box(left, y_ - 2, right, bottom);
      add_note(span.label, left, taken_to);
    }
    if (!spans.empty()) y_ += kRow;

    std::vector<Event> events = figure_.events();
    std::ranges::stable_sort(events, {}, &Event::time);
    taken_to = 0;
    for (const Event& event : events) {
      const double x = crisp(frame_.x(event.time));
      const bool labelled = add_note(event.label, x, taken_to);
      if (labelled) lines.move(x, 0).line(x, 1);
      stubs.move(x, labelled ? y_ + 3 : y_ + kRow - 2).line(x, y_ + kRow);
    }
    if (!events.empty()) y_ += kRow;

    body_ += tabs.filled(kSpanColour, kSpanOpacity) + stubs.stroked(kSoftInk, 1);
    body_ += fmt::format("<defs><g id=\"{}\" stroke-linecap=\"butt\">{}{}</g></defs>\n", notes_,
                         shade.filled(kSpanColour, kSpanOpacity), lines.stroked(kAxisColour, 1));
  }

  void add_panel(const Panel& panel) {
    frame_.top = y_;
    frame_.bottom = y_ += height_of(panel);
    frame_.values = value_range(panel);
    Path grid;
    for (const TimeTick& tick : time_ticks_) {
      const double x = crisp(frame_.x(tick.time));
      grid.move(x, frame_.top).line(x, frame_.bottom);
    }
    for (const ValueTick& tick : ticks_of(panel)) {
      const double y = crisp(frame_.y(tick.value));
      grid.move(frame_.left, y).line(frame_.right, y);
      body_ += kLabelFont.write(tick.label, frame_.left - 8, y + 4, Anchor::end);
    }
    const double base = crisp(frame_.bottom);
    body_ += grid.stroked(kGridColour, 1);
    body_ += Path().move(frame_.left, base).line(frame_.right, base).stroked(kAxisColour, 1);
    if (is_empty(panel)) {
      body_ += kLabelFont.write("no data", (frame_.left + frame_.right) / 2,
                                (frame_.top + frame_.bottom) / 2, Anchor::middle);
    }
    // The clip is wider than the frame, so that dots and marks at either end stay whole.
    body_ += fmt::format(
        "<use href=\"#{4}\" transform=\"translate(0 {0}) scale(1 {1})\"/>\n"
        "<clipPath id=\"panel{0}\"><rect y=\"{0}\" width=\"{2}\" height=\"{1}\"/></clipPath>\n"
        "<g clip-path=\"url(#panel{0})\">\n{3}</g>\n",
        frame_.top, height_of(panel), kPageWidth, draw_data(panel, frame_, detail_), notes_);
  }

  void add_time_axis() {
    Path marks;
    for (const TimeTick& tick : time_ticks_) {
      const double x = crisp(frame_.x(tick.time));
      const double half = kLabelFont.width(tick.label) / 2 + 2;
      marks.move(x, y_ + 0.5).line(x, y_ + 5);
      body_ += kLabelFont.write(tick.label, std::clamp(x, half, kPageWidth - half), y_ + 20,
                                Anchor::middle);
    }
    y_ += 42;
    body_ += marks.stroked(kAxisColour, 1);
    body_ += kLabelFont.write(time_caption(frame_.times, figure_.axis),
                              (frame_.left + frame_.right) / 2, y_, Anchor::middle);
  }

  const Figure& figure_;
  std::size_t detail_;
  Frame frame_;
  std::vector<TimeTick> time_ticks_;
  std::string notes_;  ///< The id of the spans and events.
  std::string body_;
  double y_;
};

std::string document(std::span<const Figure> figures, std::size_t detail) {
  std::string body;
  double y = 8;
  for (const Figure& figure : figures) {
    const Page page(figure, detail, y);
    body += page.body();
    y = page.bottom();
  }
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(role="img" font-family="{2}" fill="none" stroke-linecap="round" stroke-linejoin="round">)"
      "\n<title>{3}</title>\n<rect width=\"{0}\" height=\"{1}\" rx=\"8\" fill=\"{4}\"/>\n"
      "{5}</svg>\n",
      kPageWidth, y + 22, kTypefaces, escaped(kLabelFont.fitted(figures.front().title, kPageWidth)),
      kPaper, body);
}

}  // namespace

std::string to_svg(const Figure& figure) { return to_svg({&figure, 1}); }

std::string to_svg(std::span<const Figure> figures) {
  for (std::size_t detail = Trace::kMostBuckets;; detail /= 2) {
    std::string svg = document(figures, detail);
    if (svg.size() <= kLargestSvgBytes || detail <= 4) return svg;
  }
}

void write_svg(const Figure& figure, const std::filesystem::path& path) {
  const std::string svg = to_svg(figure);
  std::ofstream file(path, std::ios::binary);
  if (file << svg) file.close();
  if (file) return;
  const std::string reason = std::generic_category().message(errno);
  throw InputError(fmt::format("cannot write the plot to {}: {}; name a file in a writable folder",
                               in_quotes(path.string()), reason));
}

}  // namespace twind::plot
