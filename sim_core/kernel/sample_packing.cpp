#include "sim_core/kernel/sample_packing.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace twind {
namespace {

// The first byte, from its lowest bit: the kind (2 bits), the signal (2), whether the stamp is new
// (1), and the value's form (3). A signal that does not fit, the stamp and the value follow it.
constexpr unsigned kSignalShift = 2, kNewStamp = 1U << 4, kFormShift = 5;
constexpr std::uint32_t kLongSignal = 3;

// A form below these is a number of decimal places.
constexpr unsigned kFloatForm = 6, kDoubleForm = 7;
constexpr std::array<double, kFloatForm> kPowersOfTen{1, 1e1, 1e2, 1e3, 1e4, 1e5};
constexpr double kLargestDecimal = 1e10;

/// LEB128 of the zigzag code, in which small numbers of either sign are short.
std::uint8_t* put_varint(std::int64_t number, std::uint8_t* bytes) {
  std::uint64_t bits = (static_cast<std::uint64_t>(number) << 1U) ^ (number < 0 ? UINT64_MAX : 0);
  for (; bits >= 0x80; bits >>= 7U) *bytes++ = static_cast<std::uint8_t>(bits | 0x80U);
  *bytes++ = static_cast<std::uint8_t>(bits);
  return bytes;
}

std::int64_t get_varint(const std::uint8_t*& bytes) {
  std::uint64_t bits = 0;
  for (unsigned shift = 0;; shift += 7) {
    bits |= std::uint64_t{*bytes & 0x7FU} << shift;
    if (*bytes++ < 0x80) break;
  }
  return static_cast<std::int64_t>((bits >> 1U) ^ ((bits & 1U) != 0 ? UINT64_MAX : 0));
}

template <class Number>
std::uint8_t* put_raw(Number number, std::uint8_t* bytes) {
  std::memcpy(bytes, &number, sizeof number);
  return bytes + sizeof number;
}

template <class Number>
double get_raw(const std::uint8_t*& bytes) {
  Number number{};
  std::memcpy(&number, bytes, sizeof number);
  bytes += sizeof number;
  return number;
}

bool has_bits_of(double a, double b) {
  return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b);
}

/// Returns the form.
unsigned put_value(double value, std::uint8_t*& bytes) {
  if (std::abs(value) < kLargestDecimal) {
    auto digits =
        static_cast<std::int64_t>(value * kPowersOfTen.back() + std::copysign(0.5, value));
    if (has_bits_of(static_cast<double>(digits) / kPowersOfTen.back(), value)) {
      // With fewer places it is the same quotient of exact numbers, and so rounds the same way.
      unsigned places = kPowersOfTen.size() - 1;
      for (; places > 0 && digits % 10 == 0; --places) digits /= 10;
      bytes = put_varint(digits, bytes);
      return places;
    }
  }
  const bool is_float = std::abs(value) <= std::numeric_limits<float>::max() &&
                        has_bits_of(static_cast<float>(value), value);
  bytes = is_float ? put_raw(static_cast<float>(value), bytes) : put_raw(value, bytes);
  return is_float ? kFloatForm : kDoubleForm;
}

/// Unsigned, so that any two have a difference.
std::uint64_t ticks_of(Time time) {
  return static_cast<std::uint64_t>(time.time_since_epoch().count());
}

}  // namespace

std::uint8_t* pack(const Sample& sample, Time before, std::uint8_t* bytes) {
  std::uint8_t* const first = bytes++;
  unsigned head = static_cast<unsigned>(sample.kind) | std::min(sample.signal, kLongSignal)
                                                           << kSignalShift;
  if (sample.signal >= kLongSignal) bytes = put_varint(sample.signal, bytes);
  if (sample.time != before) {
    head |= kNewStamp;
    bytes = put_varint(static_cast<std::int64_t>(ticks_of(sample.time) - ticks_of(before)), bytes);
  }
  *first = static_cast<std::uint8_t>(head | put_value(sample.value, bytes) << kFormShift);
  return bytes;
}

const std::uint8_t* unpack(const std::uint8_t* bytes, Sample& sample) {
  const unsigned head = *bytes++, form = head >> kFormShift;
  sample.kind = static_cast<SampleKind>(head & 3U);
  sample.signal = head >> kSignalShift & kLongSignal;
  if (sample.signal == kLongSignal) sample.signal = static_cast<std::uint32_t>(get_varint(bytes));
  if ((head & kNewStamp) != 0) {
    const auto ticks = ticks_of(sample.time) + static_cast<std::uint64_t>(get_varint(bytes));
    sample.time = Time(Duration(static_cast<std::int64_t>(ticks)));
  }
  if (form < kFloatForm) {
    sample.value = static_cast<double>(get_varint(bytes)) / kPowersOfTen[form];
  } else {
    sample.value = form == kFloatForm ? get_raw<float>(bytes) : get_raw<double>(bytes);
  }
  return bytes;
}

}  // namespace twind
