// Dates that are written as numbers: the rest of ingest/clocks/written_date.hpp.

#include <cmath>
#include <string>

#include <fmt/core.h>

#include "ingest/clocks/written_date.hpp"
#include "ingest/payload/decimal.hpp"
#include "ingest/payload/scanner.hpp"

namespace twind::ingest {
namespace {

/// 1970-01-01 and 2150-01-01 as a spreadsheet numbers them.
constexpr std::int64_t kFirstSpreadsheetDay = 25'569;
constexpr std::int64_t kLastSpreadsheetDay = 91'313;

/// A spreadsheet rounds its day numbers, so a whole second that the digits allow is the one meant.
std::optional<WrittenDate> spreadsheet_date(const Decimal& number) {
  using namespace std::chrono;
  constexpr std::int64_t kPartsOfDay = 100'000'000'000;
  const std::int64_t parts = number.scaled(11).value_or(0);
  if (parts < kFirstSpreadsheetDay * kPartsOfDay || parts > kLastSpreadsheetDay * kPartsOfDay) {
    return std::nullopt;
  }
  const Time exact(Duration((parts - kFirstSpreadsheetDay * kPartsOfDay) * 864));
  const double last_digit = 86'400 * std::pow(10.0, number.exponent - std::ssize(number.fraction));
  Time time = round<seconds>(exact);
  if (std::abs(to_seconds(time - exact)) > last_digit / 2) time = round<milliseconds>(exact);
  return WrittenDate{floor<days>(time), time - floor<days>(time)};
}

/// "2026-03-14" for six or eight digits. Years before 1970 and after 2099 are more likely counts.
std::optional<std::string> with_dashes(std::string_view digits, DateOrder order) {
  const bool year_first = order == DateOrder::year_first;
  const std::string_view year = year_first ? digits.substr(0, digits.size() - 4) : digits.substr(4);
  const std::string_view rest = year_first ? digits.substr(year.size()) : digits.substr(0, 4);
  if (year.size() == 4 && (year < "1970" || year > "2099")) return std::nullopt;
  const std::size_t month = order == DateOrder::day_first ? 2 : 0;
  return fmt::format("{}{}-{}-{}", year.size() == 2 ? "20" : "", year, rest.substr(month, 2),
                     rest.substr(2 - month, 2));
}

/// The digits of a date, and of its time of day after them or after one of " _-".
std::optional<WrittenDate> packed_date(std::string_view text, DateOrder order) {
  const std::string_view digits = Scanner(text).digits();
  std::string_view rest = text.substr(digits.size());
  const std::size_t size = digits.size();
  const bool year_first = order == DateOrder::year_first;
  const bool has_century =
      size == 8 || size == 12 || size == 14 || (year_first && (size == 10 || size == 17));
  const bool short_year =
      year_first && (size == 6 || ((size == 10 || size == 12) && digits.substr(0, 2) > "20"));
  if (!has_century && !short_year) return std::nullopt;
  const std::size_t date_size = short_year ? 6 : 8;
  const auto date = with_dashes(digits.substr(0, date_size), order);
  if (!date) return std::nullopt;

  std::string clock(digits.substr(date_size));
  if (clock.empty() && rest.size() > 1 && std::string_view(" _-").find(rest[0]) != rest.npos) {
    clock = Scanner(rest.substr(1)).digits();
    rest.remove_prefix(1 + clock.size());
  }
  if (clock.size() == 9) clock.insert(6, ".");
  if (clock.size() < 6 && clock.size() % 2 == 0 && rest.empty()) clock.resize(6, '0');
  return parse_written_date(fmt::format("{}T{}{}", *date, clock, rest), order);
}

}  // namespace

std::optional<WrittenDate> parse_date(std::string_view text, const StampFormat& format) {
  const auto number = Decimal::parse(text);
  if (number && format.unit) {
    return format.unit == StampUnit::excel ? spreadsheet_date(*number) : std::nullopt;
  }
  if (!number) {
    if (auto date = parse_written_date(text, format.date_order)) return date;
  }
  // With the year first, these are dates or nothing: as epochs they would lie past the year 2500.
  const std::size_t digits = number ? number->whole.size() : 0;
  if (!number || digits == 14 || digits == 17) {
    const bool has_century = text.starts_with("19") || text.starts_with("20");
    if (auto date = has_century ? packed_date(text, DateOrder::year_first) : std::nullopt)
      return date;
  }
  return format.date_order == DateOrder::unknown ? std::nullopt
                                                 : packed_date(text, format.date_order);
}

std::optional<DateOrder> packed_order(std::string_view text) {
  for (const DateOrder order :
       {DateOrder::year_first, DateOrder::day_first, DateOrder::month_first}) {
    if (packed_date(text, order)) return order;
  }
  return std::nullopt;
}

}  // namespace twind::ingest
