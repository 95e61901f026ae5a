#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/base/status.h"
#include "core/formats/common/format.h"
#include "core/vector/record_batch.h"

namespace millrace {

// Output in parts that each stand alone, as the messages of a WebSocket must.
using Messages = std::vector<std::string>;

// By default an output is for another program, and its text is left exactly as it is.
struct EncodeOptions {
  // Text that a spreadsheet would run as a formula is disarmed, in a format that one would open.
  bool disarms_formulas = false;

  // Makes text safe to show, in a format that has no escapes of its own.
  std::string (*escape)(std::string_view text) = nullptr;
};

// Turns rows into the bytes of one output, and remembers which labels that has had.
class Encoder {
 public:
  // `format` must pass IsWritable().
  static std::unique_ptr<Encoder> Create(const Format& format, const Schema& schema,
                                         const EncodeOptions& options = {}) {
    return format.create_encoder(schema, options);
  }

  virtual ~Encoder() = default;

  const Schema& schema() const { return schema_; }

  // The schema or heading. What follows does not depend on what came before.
  virtual void Begin(Messages& /*out*/) {}

  // Fails if `rows`, which are of schema(), cannot be written in this format.
  virtual absl::Status Check(const RecordBatch& rows) const;

  // Writes as many of the rows from `first` up to `end` as suit one frame, and says
  // how many. That is at least one. They must have passed Check().
  size_t WriteSome(const RecordBatch& rows, size_t first, size_t end, Messages& out);

  // Checks and writes them all.
  absl::Status Write(const RecordBatch& rows, Messages& out);

  virtual void End(Messages& /*out*/) {}

 protected:
  explicit Encoder(Schema schema) : schema_(std::move(schema)) {}

  virtual void WriteFrame(const RecordBatch& rows, size_t first, size_t count, Messages& out) = 0;

 private:
  Schema schema_;
};

// A whole output of `rows`, from its schema to its end.
absl::StatusOr<std::string> EncodeWhole(const Format& format, const Schema& schema,
                                        const RecordBatch& rows);

}  // namespace millrace
