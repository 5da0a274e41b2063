#include "runtime/memory.hpp"
#include "runtime/compiler.hpp"

#include <bit>
#include <cstdint>

#ifdef __linux__
#include <sys/mman.h>
#endif
#ifdef RIDGEKIT_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

namespace ridgekit {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = 2 << 20;

thread_local detail::Pool* current_pool = nullptr;

struct Spare {
  int scopes;
  void* block;
  std::size_t bytes;
};
thread_local Spare spare = {};

int size_class(std::size_t bytes) { return static_cast<int>(std::bit_width((bytes - 1) | (kCacheLine - 1))); }

std::size_t whole_pages(std::size_t bytes) { return (bytes + kHugePage - 1) / kHugePage * kHugePage; }

// Blocks are rounded up and reused, which would hide overruns from AddressSanitizer. This tells it that
// only the first `used` bytes may be touched.
void* fence(void* block, [[maybe_unused]] std::size_t used, [[maybe_unused]] std::size_t bytes) {
#ifdef RIDGEKIT_ADDRESS_SANITIZER
  __asan_poison_memory_region(block, bytes);
  __asan_unpoison_memory_region(block, used);
#endif
  return block;
}

void*& link_of(void* block) { return *static_cast<void**>(block); }

// The pool that was in force when a block was made, which is noted two words before it. No other takes the
// block, or a pool would grow by every block that other threads make and its own thread drops.
void*& maker_of(void* block) { return link_of(static_cast<void**>(block) - 2); }

// Aligned by hand, with the true start kept just before the block: aligned new is several times slower.
void* allocate_aligned(std::size_t bytes, std::size_t alignment) {
  char* start = static_cast<char*>(::operator new(bytes + alignment));
  char* block = start + alignment - reinterpret_cast<std::uintptr_t>(start) % alignment;
  link_of(block - sizeof(void*)) = start;
  maker_of(block) = current_pool;
  return block;
}

void free_aligned(void* block) { ::operator delete(link_of(static_cast<char*>(block) - sizeof(void*))); }

RIDGEKIT_NOINLINE void* allocate_anew(std::size_t bytes) {
  if (const int size = size_class(bytes); size < detail::Pool::kClasses) {
    const std::size_t whole = std::size_t{1} << size;
    return fence(allocate_aligned(whole, kCacheLine), bytes, whole);
  }
  // Faulting in small pages would cost more than most passes over the block.
  const std::size_t used = std::exchange(bytes, whole_pages(bytes));
  if (void* kept = std::exchange(spare.block, nullptr)) {
    if (bytes <= spare.bytes && 2 * bytes > spare.bytes) return fence(kept, used, bytes);
    free_aligned(kept);
  }
  void* block = allocate_aligned(bytes, kHugePage);
#ifdef __linux__
  madvise(block, bytes, MADV_HUGEPAGE);
#endif
  return fence(block, used, bytes);
}

RIDGEKIT_NOINLINE void release_for_good(void* block, std::size_t bytes) {
  if (size_class(bytes) < detail::Pool::kClasses || spare.scopes == 0) return free_aligned(block);
  if (spare.block) free_aligned(spare.block);
  spare = {spare.scopes, block, whole_pages(bytes)};
}

}  // namespace

void* detail::allocate(std::size_t bytes) {
  const int size = size_class(bytes);
  Pool* const pool = current_pool;
  if (!pool || size >= Pool::kClasses || !pool->lists[size]) return allocate_anew(bytes);
  return fence(std::exchange(pool->lists[size], link_of(pool->lists[size])), bytes, std::size_t{1} << size);
}

void detail::release(void* block, std::size_t bytes) noexcept {
  const int size = size_class(bytes);
  Pool* const pool = current_pool;
  if (!pool || size >= Pool::kClasses || maker_of(block) != pool) return release_for_good(block, bytes);
  link_of(fence(block, sizeof(void*), std::size_t{1} << size)) = std::exchange(pool->lists[size], block);
}

detail::Pool::~Pool() {
  for (void* block : lists) {
    while (block) free_aligned(std::exchange(block, link_of(block)));
  }
}

SpareScope::SpareScope() { ++spare.scopes; }

SpareScope::~SpareScope() {
  if (--spare.scopes == 0 && spare.block) free_aligned(std::exchange(spare.block, nullptr));
}

PoolScope::PoolScope(detail::Pool& pool) : outer_(std::exchange(current_pool, &pool)) {}
PoolScope::~PoolScope() { current_pool = outer_; }

}  // namespace ridgekit
