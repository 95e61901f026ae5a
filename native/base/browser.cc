#include "native/base/browser.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <filesystem>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "native/base/terminal_text.h"

namespace millrace {

void OpenBrowser(std::string address) {
  std::string opener = "xdg-open";
  char* const arguments[] = {opener.data(), address.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // It must neither take the input, nor write where the address is.
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  // Nor may it hold a port once this has ended. Asio's sockets are not closed on exec.
  std::error_code unlisted;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", unlisted)) {
    if (int number = 0;
        absl::SimpleAtoi(entry.path().filename().string(), &number) && number > STDERR_FILENO)
      posix_spawn_file_actions_addclose(&actions, number);
  }
  if (posix_spawnp(nullptr, opener.c_str(), &actions, nullptr, arguments, environ) != 0)
    Log(absl::StrCat("no browser could be started; open ", address));
  posix_spawn_file_actions_destroy(&actions);
}

}  // namespace millrace
