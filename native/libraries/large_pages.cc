// Asks for large pages under large allocations, where the system gives them only on request. A hash
// table that outgrows the cache otherwise spends most of its time on page faults and page walks.
// Only the program links this, and not under a sanitizer, which has its own operator new.

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <new>

#ifdef MADV_HUGEPAGE

void* operator new(size_t size) {
  constexpr size_t kLargePage = size_t{2} << 20;
  char* const bytes = static_cast<char*>(std::malloc(size + (size == 0)));
  if (bytes == nullptr) std::get_new_handler()();  // The program's does not return.
  if (size >= 2 * kLargePage) {
    const size_t lead = -reinterpret_cast<uintptr_t>(bytes) % kLargePage;
    madvise(bytes + lead, (size - lead) / kLargePage * kLargePage, MADV_HUGEPAGE);
  }
  return bytes;
}

void operator delete(void* bytes) noexcept { std::free(bytes); }
void operator delete(void* bytes, size_t /*size*/) noexcept { std::free(bytes); }

#endif
