#pragma once

#include <optional>
#include <string>
#include <vector>

#include "native/cli/query_options.h"
#include "native/sources/source.h"

namespace millrace {

// A source as it was typed, checked, with the options that concern it.
struct Address {
  struct ServerWindow {
    std::string server;
    std::string stream;
    std::string window;
    std::optional<std::string> token;
  };

  // No source at all is standard input. A glob is expanded, unless it is followed.
  static absl::StatusOr<std::vector<Address>> ParseAll(const QueryOptions& options);

  // It has no end of its own.
  bool endless() const { return source->traits().extent == Source::Extent::kEndless; }

  // A regular file that is read just to its end, and so can be read again.
  bool IsFile() const;

  Splitter::Origin origin() const {
    const bool is_one = source->traits().extent == Source::Extent::kOneInput;
    return is_one ? Splitter::Origin::kFile : Splitter::Origin::kFeed;
  }

  // `status`, with this source's name before its message.
  absl::Status About(const absl::Status& status) const;

  std::string text;
  size_t argument = 0;  // Which of those typed it came from. A glob gives one for each file.
  std::string name;     // For messages: without any query or credentials.
  SourcePtr source;
  std::optional<ServerWindow> window;  // If it is the address of one.
};

// Whether its sources can have different headers.
bool HasManyInputs(const QueryOptions& options);

}  // namespace millrace
