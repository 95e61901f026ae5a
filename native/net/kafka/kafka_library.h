// librdkafka is large, and so is loaded only once it is used.

#pragma once

#include <librdkafka/rdkafka.h>

namespace millrace {

// Throws if the library cannot be loaded.
void* FindKafkaFunction(const char* name);

}  // namespace millrace

// The library's function `rd_kafka_NAME`.
#define MR_KAFKA(name)                                                       \
  [] {                                                                       \
    static auto* const found = reinterpret_cast<decltype(&rd_kafka_##name)>( \
        ::millrace::FindKafkaFunction("rd_kafka_" #name));                   \
    return found;                                                            \
  }()
