#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/formats/common/encoding.h"
#include "core/formats/common/splitter.h"

namespace millrace {

// What the text formats share: encodings, line numbers and the limit on a record.
// Each reads no more of its records than it must to find where they end.
class TextSplitter : public Splitter {
 public:
  absl::Status Split(size_t count, Edge edge, std::vector<Morsel>& morsels) final;
  absl::Status SplitMessages(std::span<const uint32_t> ends, std::vector<Morsel>& morsels) final;
  void CountLines() final { line_ = 1; }
  std::optional<std::string> ReaderState() const final;
  absl::Status Resume(std::string_view reader_state) final;

 protected:
  static constexpr std::string_view kRecordTooLong = "a record is longer than the limit of 16 MiB";

  // Calls Emit() or Drop() for as much of waiting() as it can. Its first `seen`
  // bytes were there at the last call. With kMessage or kEnd, its last byte is a
  // line feed that ends a record, and with kEnd all of it must go.
  virtual absl::Status Scan(size_t seen, Edge edge) = 0;

  // Called when waiting() is the start of a record that is too long, and is about
  // to be dropped. Scan() must then drop the rest of that record.
  virtual void AbandonRecord() = 0;

  // What must come before waiting() in a reader state.
  virtual std::optional<std::string> Lead() const = 0;

  // What else a reader state must hold, if text cannot say it. LoadState() comes before any Scan(),
  // and returns false if the state is damaged.
  virtual std::string SaveState() const { return ""; }
  virtual bool LoadState(std::string_view /*state*/) { return false; }

  // Whether a line feed always ends a record, so messages need no care.
  virtual bool splits_at_every_line() const { return false; }

  std::string_view waiting() const { return buffer_.view().substr(consumed_, shown_); }

  // The number of the line that has this byte of waiting(), or 0 unless lines are counted.
  uint64_t LineAt(size_t offset) const;

  // Whether the input showed itself to be UTF-16.
  bool is_utf16() const { return transcoder_ != nullptr && !uses_option_; }

  // Both remove the first `count` bytes of waiting().
  void Emit(Morsel::Kind kind, size_t count, std::string note = "",
            Wrapper wrapper = Wrapper::kNone);
  void Drop(size_t count);

 private:
  // Commits the bytes as UTF-8. Returns false while the encoding is unknown.
  absl::StatusOr<bool> Accept(size_t count, bool ended);
  absl::Status ScanUpTo(size_t end, Edge edge);

  size_t shown_ = 0;  // How many of the waiting bytes Scan() has been shown.
  bool encoding_known_ = false;
  bool uses_option_ = false;
  std::unique_ptr<Transcoder> transcoder_;
  std::vector<Morsel>* morsels_ = nullptr;
  uint64_t line_ = 0;
  bool counted_last_cr_ = false;
};

}  // namespace millrace
