#include "tools/benchmarks/heap.hpp"

#include <cstddef>

namespace {

thread_local std::int64_t calls_of_malloc = 0;

}  // namespace

// The names are glibc's.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void* __libc_malloc(std::size_t size);

extern "C" void* malloc(std::size_t size) noexcept {
  ++calls_of_malloc;
  return __libc_malloc(size);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

std::int64_t twind::tools::allocations() { return calls_of_malloc; }
