# Flows need only the base, so a program can use them without the rest.
file(GLOB_RECURSE base_sources CONFIGURE_DEPENDS base/*.cc flow/*.cc)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(REMOVE_ITEM sources ${base_sources})

set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
add_custom_command(
  OUTPUT "${generated}/arrow_format_generated.h"
  COMMAND "${FLATC}" --cpp --scoped-enums --no-warnings -o "${generated}" formats/arrow/arrow_format.fbs
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  DEPENDS formats/arrow/arrow_format.fbs)
add_custom_target(generated_headers DEPENDS "${generated}/arrow_format_generated.h")

# The module is downloaded, so it is compiled for size alone, except where rows are touched.
function(millrace_optimise level)
  list(TRANSFORM ARGN APPEND .cc)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS ${level})
endfunction()
if(EMSCRIPTEN)
  millrace_optimise(-O3
    base/simd/byte_kernels base/simd/number_kernels base/simd/utf8_kernel base/text/json_scanner
    execution/operators/group_finder formats/common/lines/line_blocks
    formats/common/lines/usual_values formats/csv/csv_decoder formats/json/json_decoder
    formats/json/container_blocks formats/json/keyed_blocks formats/json/keyed_reader
    formats/json/layout_tree formats/logs/access_parser formats/logs/log_decoder storage/key_index
    vector/column_writer vector/key_set vector/row_key vector/string_dictionary vector/vector)
  millrace_optimise(-Os
    base/text/number_text base/text/plain_number base/text/utf8 base/text/written_number
    base/time/iso_time_reader base/time/time_text base/time/time_unit
    execution/expression/arithmetic execution/expression/calls execution/expression/conditions
    execution/expression/evaluator execution/join/hash_join execution/join/join_index
    execution/live/as_of_join execution/live/lookup_join execution/operators/pipeline
    execution/operators/rank_screen execution/operators/sort formats/common/binary/array_check
    formats/common/binary/array_view formats/common/binary/dictionaries formats/common/cell
    formats/common/date_number formats/common/lines/logfmt formats/common/value_text
    formats/csv/csv_record formats/csv/csv_splitter formats/json/general_reader
    formats/json/json_lines formats/json/json_splitter formats/json/json_values
    formats/json/path_tree formats/json/row_filler formats/logs/log_format_parser
    formats/logs/log_time formats/parquet/bit_packing formats/parquet/page_values
    function/aggregate/count function/aggregate/distinct function/aggregate/min_max
    function/aggregate/moments function/aggregate/quantile function/aggregate/sum
    function/scalar/number_functions function/scalar/string_functions
    function/scalar/time_functions function/sketch/distinct_sketch function/sketch/quantile_sketch
    storage/dense_index storage/keyed_table storage/row_pool vector/column vector/record_batch
    vector/word_set)
endif()

add_library(millrace_base STATIC ${base_sources})
add_library(millrace_core STATIC ${sources})
add_dependencies(millrace_core generated_headers)
millrace_group_by_folder(millrace_base ${base_sources})
millrace_group_by_folder(millrace_core ${sources})
millrace_precompile(millrace_base)
millrace_precompile(millrace_core)
target_include_directories(millrace_base PUBLIC "${PROJECT_SOURCE_DIR}")
target_include_directories(millrace_core SYSTEM PRIVATE "${generated}")

# A fused multiply-add rounds once where the other targets round twice.
target_compile_options(millrace_base PUBLIC -ffp-contract=off PRIVATE -fno-exceptions -fno-math-errno)
target_compile_options(millrace_core PRIVATE -fno-exceptions -fno-math-errno)
if(MILLRACE_FUZZ)
  target_compile_options(millrace_base PRIVATE -fsanitize=fuzzer-no-link)
  target_compile_options(millrace_core PRIVATE -fsanitize=fuzzer-no-link)
endif()
if(MILLRACE_BATCH_ROWS)
  target_compile_definitions(millrace_base PUBLIC MILLRACE_BATCH_ROWS=${MILLRACE_BATCH_ROWS})
endif()

target_link_libraries(millrace_base PUBLIC abseil highway PRIVATE fast_float millrace_warnings)
target_link_libraries(millrace_core PUBLIC millrace_base PRIVATE flatbuffers millrace_warnings)
