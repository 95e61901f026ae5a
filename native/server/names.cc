#include "native/server/names.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "core/base/limits.h"
#include "core/base/text/suggest.h"
#include "core/base/text/text.h"

namespace millrace {

absl::Status CheckName(std::string_view kind, std::string_view name) {
  if (!name.empty() && name.size() <= kMaxNameBytes &&
      std::ranges::none_of(name, absl::ascii_iscntrl))
    return absl::OkStatus();
  return BadOption("the name of a ", kind, " must be from 1 to ", kMaxNameBytes,
                   " bytes with no control character, not ", Quoted(name));
}

absl::Status NoSuch(std::string_view kind, std::string_view name,
                    const std::vector<std::string>& known) {
  return absl::NotFoundError(absl::StrCat("there is no ", kind, " ", Quoted(name),
                                          known.empty() ? "" : Suggest(name, known)));
}

}  // namespace millrace
