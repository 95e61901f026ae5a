#pragma once

#include "core/formats/parquet/page_body.h"
#include "core/formats/parquet/page_values.h"

namespace millrace::parquet {

// Rewrites one very large page as small ones that are not compressed. Otherwise every slice that
// has some of its rows would carry all of it, and unpack it again.
class PageSplitter {
 public:
  // Whether the page is that large, and in an encoding that can be cut.
  static bool Suits(const Leaf& leaf, const PageHeader& header);

  // `page` has the header too.
  absl::Status Open(const Leaf& leaf, Compression compression, const PageHeader& header,
                    PaddedBuffer page);

  bool done() const { return row_ == header_.values; }

  // Appends the next small page, and gives its number of rows.
  absl::StatusOr<size_t> AppendNext(PaddedBuffer& out);

 private:
  bool HasValue(size_t row) const {
    return body_.present().empty() ? body_.count() > 0 : body_.present()[row] != 0;
  }

  // These take the values of some more rows, and move `row_` past them.
  absl::StatusOr<std::string_view> TakePlain();
  std::string TakeCodes();

  Leaf leaf_;
  PageHeader header_;
  PaddedBuffer page_;
  PageBody body_;
  size_t row_ = 0;
  PageValues codes_;
  std::string_view rest_;  // Of the plain values, or of those codes.
};

}  // namespace millrace::parquet
