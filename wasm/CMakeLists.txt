file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(millrace_bindings OBJECT ${sources})
millrace_group_by_folder(millrace_bindings ${sources})
target_compile_definitions(millrace_bindings PRIVATE EMSCRIPTEN_HAS_UNBOUND_TYPE_NAMES=0)
target_link_libraries(millrace_bindings PUBLIC millrace_core embind PRIVATE millrace_warnings)

# Writes core-module.js, .wasm and .d.ts into `folder`. The package instantiates the module itself,
# so the glue needs none of Node's modules and serves every platform. JSON and expressions recurse,
# hence the stack. To emit types, this Emscripten needs EMBIND_AOT off, and STRICT on: otherwise
# it exports the heap's views, and describes them with a flag that tsc no longer has.
function(millrace_module target folder)
  add_executable(${target} EXCLUDE_FROM_ALL)
  target_link_libraries(${target} PRIVATE millrace_bindings)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME core-module RUNTIME_OUTPUT_DIRECTORY ${folder})
  target_link_options(${target} PRIVATE ${ARGN}
    -sSTRICT -sMODULARIZE -sEXPORT_ES6 -sUSE_ES6_IMPORT_META=0 -sENVIRONMENT=web,worker
    -sINCOMING_MODULE_JS_API=instantiateWasm --emit-tsd=core-module.d.ts
    "--js-library=${CMAKE_CURRENT_SOURCE_DIR}/assert.js"
    --no-entry -sDYNAMIC_EXECUTION=0 -sFILESYSTEM=0
    -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sINITIAL_MEMORY=8MB -sSTACK_SIZE=4MB)
endfunction()

# It compresses better if functions that are alike stay whole and lie together. That needs their names.
millrace_module(module_release release --profiling-funcs
  -sBINARYEN_EXTRA_PASSES=--one-caller-inline-max-function-size=30,--reorder-functions-by-name)
add_custom_command(TARGET module_release POST_BUILD COMMAND "${CMAKE_STRIP}" release/core-module.wasm)

# At -O1 the link skips wasm-opt, which is most of its time.
millrace_module(module_quick quick -O1)

# RE2 is a module of its own, which is fetched on first use. It needs no glue.
add_executable(regex_module EXCLUDE_FROM_ALL regex/regex_module.cc)
target_link_libraries(regex_module PRIVATE re2 millrace_warnings)
set_target_properties(regex_module PROPERTIES OUTPUT_NAME regex-module SUFFIX .wasm)
target_link_options(regex_module PRIVATE --no-entry -sSTANDALONE_WASM -sFILESYSTEM=0
  -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sINITIAL_MEMORY=2MB -sSTACK_SIZE=1MB)
