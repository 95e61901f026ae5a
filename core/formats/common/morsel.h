#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/base/wire.h"
#include "core/formats/common/provenance.h"

namespace millrace {

class Dictionaries;
struct Format;

// What a container's runtime, or a tool that shows its log, has put around each line. Journals
// store it.
enum class Wrapper : uint8_t { kNone, kDocker, kCri, kKubectl, kCompose, kTimestamp };

// A stretch of input that a Splitter has cut off. Any worker can decode it, once it
// has decoded the morsels of kind kDictionary that came before.
struct Morsel {
  enum class Kind : uint8_t {
    kRecords,     // Whole records. `note` is for the format's decoder.
    kSkipped,     // One title or header.
    kBad,         // The start of one bad record. `note` is the reason.
    kDictionary,  // Values that later records refer to. `note` is a DictionaryNote.
    kPlain,       // As kBad, for a line that does not even try to be a record.
    kRuledOut,    // Rows that were not read, since none of them can pass the stream's filter.
  };

  void Save(WireWriter& out) const {
    SaveAllButText(out);
    out.PutArray<char>(text);
  }

  void SaveAllButText(WireWriter& out) const;

  // `text` is a view of the reader's input.
  static Morsel Load(WireReader& in);

  // Removes and returns the first `bytes` of its text, which must end a line.
  Morsel TakeHead(size_t bytes);

  void NoteArrival(double now) { file.modified_ms = std::min(file.modified_ms, now); }

  Kind kind = Kind::kRecords;
  uint32_t rows = 0;  // Known only in a binary format.
  std::string note;
  std::string_view text;  // Followed by kPaddingBytes that can be read.
  uint64_t line = 0;      // Of its first byte, from 1; 0 unless lines are counted.

  // Those of its input, where one decoder serves several. Null for the decoder's own.
  Dictionaries* dictionaries = nullptr;

  // What the format 'auto' found its input to be. Under any other, the spec says.
  const Format* format = nullptr;
  bool skip_prefix = false;

  Wrapper wrapper = Wrapper::kNone;
  bool needs_codecs = false;
  InputFile file;                                          // No record is later than its time.
  std::shared_ptr<const BrokerMessage::Metadata> message;  // It is not saved.
};

inline void SetFile(const InputFile& file, std::span<Morsel> morsels) {
  for (Morsel& morsel : morsels) morsel.file = file;
}

}  // namespace millrace
