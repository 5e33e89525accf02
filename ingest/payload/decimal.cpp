#include "ingest/payload/decimal.hpp"

#include <algorithm>
#include <limits>

#include "ingest/payload/scanner.hpp"

namespace twind::ingest {
namespace {

/// Exponents saturate here, far beyond the length of any text.
constexpr std::int64_t kLargestExponent = 1'000'000'000'000;

/// No more digits than this fit an int64, and this many always fit a uint64.
constexpr std::int64_t kMostDigits = 19;

std::int64_t digit_count(const Decimal& number) {
  return std::ssize(number.whole) + std::ssize(number.fraction);
}

/// Counts from the first digit written, across the point. Zeros lie beyond both ends.
unsigned digit_at(const Decimal& number, std::int64_t place) {
  if (place < 0 || place >= digit_count(number)) return 0;
  const auto index = static_cast<std::size_t>(place);
  const std::size_t point = number.whole.size();
  return static_cast<unsigned>(
      (index < point ? number.whole[index] : number.fraction[index - point]) - '0');
}

std::int64_t leading_zeros(const Decimal& number) {
  std::int64_t zeros = 0;
  while (zeros < digit_count(number) && digit_at(number, zeros) == 0) ++zeros;
  return zeros;
}

}  // namespace

std::optional<Decimal> Decimal::parse(std::string_view text) {
  Scanner in(text);
  Decimal number{.negative = in.sign() < 0, .whole = in.digits()};
  if (in.take('.')) number.fraction = in.digits();
  if (digit_count(number) == 0) return std::nullopt;
  if (in.take('e') || in.take('E')) {
    const bool small = in.sign() < 0;
    const std::string_view digits = in.digits();
    if (digits.empty()) return std::nullopt;
    for (const char digit : digits) {
      number.exponent = std::min(number.exponent * 10 + (digit - '0'), kLargestExponent);
    }
    if (small) number.exponent = -number.exponent;
  }
  if (!in.done()) return std::nullopt;
  return number;
}

std::int64_t Decimal::magnitude() const {
  const std::int64_t zeros = leading_zeros(*this);
  return zeros == digit_count(*this) ? 0 : std::ssize(whole) - zeros + exponent;
}

std::optional<std::int64_t> Decimal::scaled(int power) const {
  const std::int64_t first = leading_zeros(*this);
  if (first == digit_count(*this)) return 0;
  const std::int64_t point = std::ssize(whole) + exponent + power;
  if (point - first > kMostDigits) return std::nullopt;
  std::uint64_t size = 0;
  for (std::int64_t place = first; place < point; ++place) {
    size = size * 10 + digit_at(*this, place);
  }
  if (digit_at(*this, point) >= 5) ++size;
  if (size > std::uint64_t{std::numeric_limits<std::int64_t>::max()}) return std::nullopt;
  return static_cast<std::int64_t>(size) * (negative ? -1 : 1);
}

}  // namespace twind::ingest
