#include "core/formats/json/container_blocks.h"

#include "core/formats/json/expected_value.h"

namespace millrace {

LineCursors ReadContainers(LineBlocks& lines, LineCursors cursors, char close,
                           absl::FunctionRef<LineCursors(LineCursors)> read_item) {
  size_t closed = 0;
  for (LineCursors open = cursors; !open.empty();) {
    open = read_item(open);
    const size_t ended = LineBlocks::Partition(open, [](const char*& p) {
      p = SkipFewSpaces(p);
      return *p != ',';
    });
    for (const LineCursor each : open.first(ended)) {
      if (ABSL_PREDICT_TRUE(*each.p == close)) {
        cursors[closed++] = {each.p + 1, each.row};
      } else {
        lines.SetAside(each);
      }
    }
    open = open.subspan(ended);
  }
  return cursors.first(closed);
}

LineCursors SkipArrays(LineBlocks& lines, LineCursors cursors, int depth, JsonValues& values) {
  JsonScanner& scanner = values.scanner;
  const auto skip_element = [&](LineCursors open) {
    const char* const mark = open.front().p;
    const char* const sample = mark + 1 + (mark[1] == ' ');
    return lines.Advance(open, ExpectedValue(nullptr, sample, values).Usual({mark, sample}),
                         [&](const char* p, size_t /*row*/) {
                           return scanner.SkipValue(scanner.SkipSpace(p + 1), depth + 1);
                         });
  };
  const auto skip_elements = [&](LineCursors some) {
    return ReadContainers(lines, some, ']', skip_element);
  };
  const auto skip_whole = [&](LineCursors some) {
    return lines.Advance(some, ExpectedValue().Usual("[]"), [&](const char* p, size_t /*row*/) {
      return scanner.SkipValue(scanner.SkipSpace(p), depth);
    });
  };
  const auto has_elements = [](const char* p) { return (*p == '[') & (p[1] != ']'); };
  return lines.ReadEither(cursors, has_elements, skip_elements, skip_whole);
}

}  // namespace millrace
