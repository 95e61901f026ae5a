// A result as the bytes that a client is sent.

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "native/server/catalog.h"

namespace millrace {

// Where a result is to be written, which is never the front loop.
Loop& LoopToWrite(ServerContext& context, const Result& result);

// These refuse a result past kMaxAnswerBytes.
void AppendJsonArray(const Result& result, std::string& text);
std::vector<std::string> AsJsonRows(const Result& result);
std::string AsPackedRows(const Result& result);

// Counts an answer until what it gives goes. A large one is refused while others wait for clients
// that do not take them.
std::shared_ptr<void> CountUnsent(ServerContext& context, size_t bytes);
Push AsCountedPush(ServerContext& context, std::string answer);

}  // namespace millrace
