find_package(simdjson REQUIRED)

add_executable(millrace_decode millrace_decode.cc)
target_link_libraries(millrace_decode PRIVATE millrace_core millrace_warnings)

# On-Demand picks its vector target when it is compiled.
add_executable(simdjson_decode simdjson_decode.cc)
target_compile_options(simdjson_decode PRIVATE -march=native)
target_link_libraries(simdjson_decode PRIVATE millrace_base millrace_warnings simdjson::simdjson)
