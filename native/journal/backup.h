#pragma once

#include <filesystem>

namespace millrace {

// Copies the journal in `folder`, as of one commit, whether or not a server is writing to it. The
// copy is on disk, and whole, before it has its name. Throws if `file` exists.
void BackUpJournal(const std::filesystem::path& folder, const std::filesystem::path& file);

// The same with no care for a crash meanwhile.
void CopyJournal(const std::filesystem::path& folder, const std::filesystem::path& file);

}  // namespace millrace
