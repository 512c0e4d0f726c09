# The heavy bodies, compiled once for the tool and the tests. They are apart so that they compile in parallel.
file(GLOB compiled_sources CONFIGURE_DEPENDS compiled/*.cpp)
add_library(opkit_compiled STATIC ${compiled_sources})
target_link_libraries(opkit_compiled PUBLIC opkit::opkit)
target_include_directories(opkit_compiled PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
set_target_properties(opkit_compiled PROPERTIES UNITY_BUILD OFF)
file(GLOB tuned_sources compiled/tuned*.cpp)
set_source_files_properties(${tuned_sources} PROPERTIES COMPILE_OPTIONS ${OPKIT_KERNEL_OPTIMIZATION})

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(opkit_cli ${cli_sources})
target_link_libraries(opkit_cli PRIVATE opkit_compiled)
set_target_properties(opkit_cli PROPERTIES OUTPUT_NAME opkit UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(OPKIT_INSTALL)
  install(TARGETS opkit_cli OPTIONAL)
endif()

# The embedded example is built as the leanest user would: from the single header, without exceptions or RTTI.
# It gets a fresh copy of that header, so that it follows edits to include/.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*)
set(single_header ${PROJECT_BINARY_DIR}/single_include/opkit/opkit.hpp)
add_custom_command(OUTPUT ${single_header} COMMAND ${CMAKE_COMMAND} -DOUTPUT=${single_header} -P ${amalgamate_script}
                   DEPENDS ${headers} ${amalgamate_script} VERBATIM)
add_executable(digits embedded/main.cpp ${single_header})
target_include_directories(digits PRIVATE ${PROJECT_BINARY_DIR}/single_include)
target_compile_options(digits PRIVATE -fno-exceptions -fno-rtti)

# A test that the program prints exactly what a file holds.
function(add_output_test target expected)
  add_test(NAME ${target} COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${target}> -DEXPECTED=${expected}
                                  -P ${PROJECT_SOURCE_DIR}/tests/cmake/check_output.cmake)
endfunction()

add_executable(op_table op_table/main.cpp)
target_link_libraries(op_table PRIVATE opkit_compiled)
add_output_test(op_table ${PROJECT_SOURCE_DIR}/docs/ops.md)

add_executable(delegate delegate/main.cpp)
target_link_libraries(delegate PRIVATE opkit_compiled)
add_output_test(delegate ${CMAKE_CURRENT_SOURCE_DIR}/delegate/output.txt)

if(OPKIT_BUILD_PROTOBUF_EXAMPLE)
  find_package(Protobuf REQUIRED)
  find_package(ONNX REQUIRED)
  add_executable(protobuf_graph protobuf/main.cpp)
  target_link_libraries(protobuf_graph PRIVATE opkit_compiled onnx_proto)
  if(DEFINED ENV{OPKIT_TEST_DATA})
    add_test(NAME protobuf_graph COMMAND protobuf_graph $ENV{OPKIT_TEST_DATA}/architectures)
  endif()
endif()

# The programs that the docs quote.
file(GLOB guides CONFIGURE_DEPENDS guide/*.cpp)
foreach(source IN LISTS guides)
  cmake_path(GET source STEM name)
  add_executable(guide_${name} ${source})
  target_link_libraries(guide_${name} PRIVATE opkit::opkit)
  add_output_test(guide_${name} ${CMAKE_CURRENT_SOURCE_DIR}/guide/${name}.txt)
endforeach()
