#include "native/base/temporary_file.h"

#include <fcntl.h>

#include <cstdlib>
#include <filesystem>

namespace millrace {

bool TemporaryFile::HasRoom(uint64_t size) {
  if (!file_.is_open()) {
    std::error_code error;
    const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
    std::string name = folder / "millrace-XXXXXX";
    file_ = Descriptor(error ? -1 : mkostemp(name.data(), O_CLOEXEC));
    if (!file_.is_open()) return false;
    unlink(name.c_str());
    most_bytes_ = std::filesystem::space(folder, error).available / 2;
  }
  return size <= most_bytes_;
}

bool TemporaryFile::Write(uint64_t offset, std::string_view bytes) const {
  return std::cmp_equal(pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)),
                        bytes.size());
}

}  // namespace millrace
