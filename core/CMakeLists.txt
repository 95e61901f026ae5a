file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
add_custom_command(
  OUTPUT "${generated}/arrow_format_generated.h"
  COMMAND "${FLATC}" --cpp --scoped-enums --no-warnings -o "${generated}" base/arrow_format.fbs
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  DEPENDS base/arrow_format.fbs)

add_library(millrace_core STATIC ${sources} "${generated}/arrow_format_generated.h")
target_include_directories(millrace_core SYSTEM PRIVATE "${generated}")
target_include_directories(millrace_core PUBLIC "${PROJECT_SOURCE_DIR}")
millrace_group_by_folder(millrace_core ${sources})

# A fused multiply-add rounds once where the other targets round twice.
target_compile_options(millrace_core PUBLIC -ffp-contract=off PRIVATE -fno-exceptions -fno-math-errno)
if(MILLRACE_BATCH_ROWS)
  target_compile_definitions(millrace_core PUBLIC MILLRACE_BATCH_ROWS=${MILLRACE_BATCH_ROWS})
endif()

target_link_libraries(millrace_core
  PUBLIC
    absl::civil_time absl::flat_hash_map absl::flat_hash_set absl::statusor absl::str_format
    absl::strings highway
  PRIVATE absl::time fast_float flatbuffers millrace_warnings)
