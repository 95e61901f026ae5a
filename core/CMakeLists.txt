file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(millrace_core STATIC ${sources})
target_include_directories(millrace_core PUBLIC "${PROJECT_SOURCE_DIR}")

# A fused multiply-add rounds once where the other targets round twice.
target_compile_options(millrace_core PUBLIC -ffp-contract=off PRIVATE -fno-exceptions -fno-math-errno)
if(MILLRACE_BATCH_ROWS)
  target_compile_definitions(millrace_core PUBLIC MILLRACE_BATCH_ROWS=${MILLRACE_BATCH_ROWS})
endif()

target_link_libraries(millrace_core
  PUBLIC
    absl::civil_time absl::flat_hash_map absl::flat_hash_set absl::statusor absl::str_format
    absl::strings highway
  PRIVATE fast_float millrace_warnings)
