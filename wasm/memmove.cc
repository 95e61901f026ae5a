// When it links for size, Emscripten takes a memmove that goes backwards a byte at a time, and
// every std::string is copied through it. This one takes its place.

#include <cstddef>

// The compiler makes the builtin one instruction, not a call of this function.
extern "C" void* memmove(void* to, const void* from, size_t size) {
  return __builtin_memmove(to, from, size);
}
