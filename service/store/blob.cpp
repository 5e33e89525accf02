#include "service/store/blob.hpp"

#include <array>
#include <bit>

#include <boost/endian/conversion.hpp>
#include <zlib.h>

namespace twind::service {
namespace {

constexpr std::size_t kWholeBytes = 8;

std::int64_t checksum(std::string_view bytes) {
  return static_cast<std::int64_t>(
      crc32_z(0, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()));
}

}  // namespace

void BlobWriter::count(std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes_.push_back(static_cast<char>(value | 0x80));
  bytes_.push_back(static_cast<char>(value));
}

void BlobWriter::put(std::int64_t value) {
  const auto bytes =
      std::bit_cast<std::array<char, kWholeBytes>>(boost::endian::native_to_little(value));
  bytes_.append(bytes.data(), bytes.size());
}

void BlobWriter::put(double value) { put(std::bit_cast<std::int64_t>(value)); }

void BlobWriter::put(const std::string& text) {
  count(text.size());
  bytes_ += text;
}

std::string BlobWriter::seal() {
  put(checksum(bytes_));
  return std::move(bytes_);
}

BlobReader::BlobReader(std::string_view blob) : rest_(blob) {
  const std::string_view body = next(blob.size() - std::min(blob.size(), kWholeBytes));
  if (take<std::int64_t>() != checksum(body)) throw Damage("a record fails its checksum");
  rest_ = body;
}

std::uint64_t BlobReader::count_below(std::uint64_t limit) {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(next(1)[0]);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80 && value < limit) return value;
    if (byte < 0x80) break;
  }
  throw Damage("a record has a count that is out of range");
}

void BlobReader::get(std::int64_t& value) {
  value = boost::endian::load_little_s64(
      reinterpret_cast<const unsigned char*>(next(kWholeBytes).data()));
}

void BlobReader::get(double& value) { value = std::bit_cast<double>(take<std::int64_t>()); }

void BlobReader::get(std::string& text) { text = next(length()); }

void BlobReader::finish() const {
  if (!rest_.empty()) throw Damage("a record is too long");
}

std::string_view BlobReader::next(std::size_t size) {
  if (size > rest_.size()) throw Damage("a record is cut short");
  const std::string_view bytes = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return bytes;
}

}  // namespace twind::service
