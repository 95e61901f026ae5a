#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/limits.h"
#include "core/formats/common/binary/alignment.h"
#include "core/formats/common/binary/frame_note.h"
#include "core/formats/common/decode_spec.h"
#include "core/formats/common/morsel.h"

namespace millrace {

// Takes the frames of one binary input apart into morsels. It checks all that a decoder will rely
// on, so a fault is found in the order of the input, and before any of its frame has gone to a
// worker. Only what is packed is checked there.
//
// A format derives from this to say where things are. The rules are here.
class FrameParser {
 public:
  // A column as the input's schema has it.
  struct Field {
    // As a stream's `columns` would have it. It must have a type.
    Json Declaration() const;

    std::string name;          // What inference calls it.
    std::string path;          // As AppendKey() spells it.
    std::string described;     // Its type in the format's own words.
    std::optional<Type> type;  // What it is at home in; nothing if it cannot be read.
    Storage storage;           // Of its values, or of those in its dictionary.
    bool has_fields = false;   // It is a struct, whose fields follow it.
    Schema::Trait trait = Schema::Trait::kNone;
  };

  struct Step {
    enum class Kind : uint8_t { kTooShort, kSchema, kData, kEnd, kFiller };

    Kind kind;
    size_t size;  // The bytes taken or, if too short, those needed to say more.
  };

  virtual ~FrameParser() = default;

  // Reads the frame that starts `bytes`, which is padded, and appends its morsels.
  // After kSchema, Choose() must be called. An error appends nothing, and is final.
  absl::StatusOr<Step> Read(std::string_view bytes, std::vector<Morsel>& morsels);

  const std::vector<Field>& fields() const { return fields_; }
  std::vector<std::string> UnreadableNames() const;
  absl::Status CheckSomeFieldIsReadable() const;

  // Finds the columns of `spec` among the fields, or says which does not match. Unless they are
  // declared, they may be absent or of any type, and each morsel describes the fields.
  absl::Status Choose(const DecodeSpec& spec);

  // If the fields are described, but no morsel has yet done so, appends one of no rows.
  void ShowFieldsWithoutRows(std::vector<Morsel>& morsels);

  // Fails if the input cannot end here, with `waiting` bytes unread.
  virtual absl::Status CheckEnd(size_t waiting) const;

  // Whether an end mark is the end of a whole feed, which must then have one.
  virtual bool ends_by_mark() const { return true; }

 protected:
  virtual absl::StatusOr<Step> ReadFrame(std::string_view bytes) = 0;

  // Too short unless `bytes` holds a frame of `size`, which is checked against the limit.
  static absl::StatusOr<std::optional<Step>> Await(std::string_view bytes, uint64_t size);

  // For each field chosen, its place in fields().
  std::span<const size_t> chosen() const { return chosen_; }

  // How the arrays of a frame are packed, if they are.
  struct Packed {
    std::vector<std::string> notes;  // For the unpacker of each.
    uint64_t unpacked_bytes = 0;     // Of a dictionary.
    bool needs_codecs = false;
  };

  // Both append a morsel of arrays that lie in `bytes`, and check them unless they are `packed`.
  absl::Status AddDictionary(size_t column, bool replaces, ArrayLayout array,
                             std::string_view bytes, const Packed* packed = nullptr);
  absl::Status AddBatch(uint64_t rows, std::span<ArrayLayout> arrays, std::string_view bytes,
                        const Packed* packed = nullptr);

  void AddRuledOut(uint32_t rows);

  // `status` with the name of the field that it concerns.
  absl::Status About(size_t field, const absl::Status& status) const;

  std::vector<Field> fields_;

 private:
  struct Column {
    std::optional<uint32_t> dictionary_size;  // Nothing since the last schema.
    uint64_t dictionary_bytes = 0;            // What decoders hold for it.
  };

  // The place in fields() of each path, or kRepeated.
  using FieldsByPath = absl::flat_hash_map<std::string_view, size_t>;
  static constexpr size_t kRepeated = SIZE_MAX;

  // Gives nothing if the column is absent, and may be.
  absl::StatusOr<std::optional<size_t>> FindField(const ColumnSpec& column, bool declared,
                                                  const FieldsByPath& by_path) const;

  // Chooses those that are `wanted` and can be read, in their own order.
  absl::Status Describe(const std::vector<bool>& wanted, const FieldsByPath& by_path);

  std::optional<std::string> description_;
  bool fields_unshown_ = false;
  std::vector<size_t> chosen_;
  std::vector<Column> columns_;
  uint64_t dictionary_bytes_ = 0;
  std::vector<Morsel>* morsels_ = nullptr;
};

// A column named a.b keeps its name beside a struct a with a field b.
void KeepNamesApart(std::span<FrameParser::Field> fields);

absl::Status CheckFrameValues(uint64_t count);

// Fails unless an input that has ended has no bytes `waiting`.
absl::Status CheckNoPartFrame(size_t waiting);

}  // namespace millrace
