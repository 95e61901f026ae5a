add_executable(millrace_wasm bridge.cc memmove.cc)
target_link_libraries(millrace_wasm PRIVATE millrace_core millrace_warnings)
set_target_properties(millrace_wasm PROPERTIES OUTPUT_NAME core-module)

# The package instantiates the module itself, so the glue needs none of Node's
# modules and serves every platform. JSON and expressions recurse, hence the stack.
target_link_options(millrace_wasm PRIVATE
  -sMODULARIZE -sEXPORT_ES6 -sUSE_ES6_IMPORT_META=0 -sENVIRONMENT=web,worker
  -sINCOMING_MODULE_JS_API=instantiateWasm -sEXPORTED_RUNTIME_METHODS=HEAPU8
  --no-entry -sDYNAMIC_EXECUTION=0 -sFILESYSTEM=0
  -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sINITIAL_MEMORY=8MB -sSTACK_SIZE=4MB)
