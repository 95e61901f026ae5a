#pragma once

#include <string_view>
#include <vector>

namespace millrace {

struct PageFile {
  std::string_view name;  // Its path, without the first slash.
  std::string_view version;
  std::string_view bytes;
};

// The files of the live page, which the build puts in the program. See cmake/page.cmake.
std::vector<PageFile> PageFiles();

}  // namespace millrace
