// All that the rest of Millrace knows of a format.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"

namespace millrace {

class ArrayUnpacker;
class Decoder;
class Encoder;
class FrameParser;
class Options;
class RejectLog;
class RowBuilder;
class Schema;
class Splitter;
class Survey;
struct DecodeSpec;
struct EncodeOptions;
struct FormatOptions;
struct Morsel;

// Each is a constant, defined in its own folder and listed in core/formats/formats.cc.
struct Format {
  // How well a sample fits. The best fit wins, and of equals the one listed first.
  enum class Fit : uint8_t { kNone, kPossible, kClear };

  using Filter = bool (*)(const Format&);

  static std::span<const Format* const> All();

  // Of all, or of those that pass `filter`.
  static std::vector<std::string> Names(Filter filter = nullptr);

  // Each gives null if there is none: by name, by the option `format`, and by the first eight bytes
  // of a binary input.
  static const Format* Find(std::string_view name);
  static const Format* Read(Options& options, Filter filter = nullptr);
  static const Format* DetectBinary(std::string_view start);

  bool Takes(std::string_view option) const;

  // What to say when an input of this format was given as another.
  std::string Advice() const;

  std::string_view name;         // As `format` spells it. Journals store it.
  std::string_view description;  // As in "the input is ...".

  // The options that it takes, as FormatOptions::ToJson() names them.
  std::span<const std::string_view> options;

  bool binary = false;
  bool line_delimited = false;  // Every line is one record, which can be read on its own.
  bool tabular = false;         // Columns go by a header or by position, and not by path.
  bool has_wrappers = false;    // Its lines may be those of a container's log.
  bool is_log = false;  // Its decoder is given plain lines, as lines/plain_lines.h makes them.

  // The fields that every record has, in a format of logs.
  std::span<const std::string_view> fields;

  // What a binary input may start with.
  std::span<const std::string_view> signatures;

  // May also set the options that it finds. A binary format is shown bytes, and any other padded
  // UTF-8 that ends with a line feed. It is null if signatures suffice, or the format must be
  // named.
  Fit (*recognise)(std::string_view sample, FormatOptions& options) = nullptr;

  // Adds the fields of a morsel of records.
  void (*find_fields)(const DecodeSpec&, const Morsel&, Survey&) = nullptr;

  // Takes about `bytes` of whole records off the front of a morsel, or gives nothing. It is null if
  // morsels cannot be cut.
  std::optional<Morsel> (*take_head)(Morsel& morsel, size_t bytes) = nullptr;

  std::unique_ptr<Splitter> (*create_splitter)(const DecodeSpec&) = nullptr;
  std::unique_ptr<Decoder> (*create_decoder)(const DecodeSpec&, RowBuilder&, RejectLog&) = nullptr;

  // Only for a run of frames, which then takes the two above from common/binary.
  std::unique_ptr<FrameParser> (*create_parser)() = nullptr;

  // Only if its frames have arrays that must be unpacked before they are read.
  std::unique_ptr<ArrayUnpacker> (*create_unpacker)() = nullptr;

  // Checks the options that only it can.
  absl::Status (*check)(const DecodeSpec&) = nullptr;

  // Null if it is only read.
  std::unique_ptr<Encoder> (*create_encoder)(const Schema&, const EncodeOptions&) = nullptr;
  bool feed_only = false;     // What is written suits a feed, but is not what a file would hold.
  bool file_only = false;     // What is written cannot be read until it has ended.
  bool needs_schema = false;  // Even an output of nothing must begin with one.
};

// Filters.
inline bool IsFramed(const Format& format) { return format.create_parser != nullptr; }
inline bool MayBeBinary(const Format& format) { return format.binary || format.name == "auto"; }
inline bool IsWritable(const Format& format) { return format.create_encoder != nullptr; }

// Whether text formats have encoders. JavaScript writes its own text, so the module, which is
// downloaded, leaves them out.
#ifdef __EMSCRIPTEN__
inline constexpr bool kWritesText = false;
#else
inline constexpr bool kWritesText = true;
#endif

}  // namespace millrace
