// What a descriptor leads to.

#pragma once

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace millrace {

struct TerminalSize {
  size_t columns = 80;
  size_t rows = 24;
};

inline TerminalSize SizeOfTerminal(int descriptor) {
  winsize size{};
  const bool known =
      ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 && size.ws_row > 0;
  return known ? TerminalSize{size.ws_col, size.ws_row} : TerminalSize{};
}

// Whether it is a terminal whose cursor can be moved.
inline bool CanRedraw(int descriptor) {
  const char* kind = std::getenv("TERM");
  return isatty(descriptor) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

inline bool WantsColour(int descriptor) {
  const char* refusal = std::getenv("NO_COLOR");
  return CanRedraw(descriptor) && (refusal == nullptr || *refusal == '\0');
}

inline bool IsRegularFile(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace millrace
