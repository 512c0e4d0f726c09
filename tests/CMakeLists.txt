# Each folder with *_test.cpp files becomes one program, <folder>_tests. See README.md in this folder.

find_package(doctest 2.4 QUIET)
if(NOT doctest_FOUND)
  include(FetchContent)
  set(DOCTEST_NO_INSTALL ON)
  set(DOCTEST_WITH_MAIN_IN_STATIC_LIB OFF)
  FetchContent_Declare(doctest GIT_REPOSITORY https://github.com/doctest/doctest.git GIT_TAG v2.4.12 GIT_SHALLOW ON)
  FetchContent_MakeAvailable(doctest)
endif()

# These test headers that need no compiled body, so they do not wait for opkit_compiled.
set(standalone_folders core simd kernels symbolic io)
set(optimized_folders simd kernels)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

include_directories(${CMAKE_CURRENT_SOURCE_DIR})
link_libraries(opkit::opkit doctest::doctest)
add_compile_definitions(DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
add_compile_options(-UNDEBUG $<$<NOT:$<CONFIG:Debug>>:-O0>)

add_library(opkit_test_main STATIC support/main.cpp)
set_target_properties(opkit_test_main PROPERTIES UNITY_BUILD OFF)

file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(opkit_test_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_precompile_headers(opkit_test_headers PRIVATE <algorithm> <array> <charconv> <cmath> <filesystem> <memory>
                          <numeric> <optional> <random> <string> <variant> <vector> <doctest/doctest.h>)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(opkit_test_support STATIC ${support_sources} ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_link_libraries(opkit_test_support PUBLIC opkit_compiled)
target_precompile_headers(opkit_test_support REUSE_FROM opkit_test_headers)

function(add_test_folder folder)
  set(target ${folder}_tests)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${target} ${sources})
  target_link_libraries(${target} PRIVATE opkit_test_main)
  if(NOT folder IN_LIST standalone_folders)
    target_link_libraries(${target} PRIVATE opkit_test_support)
  endif()
  if(folder IN_LIST optimized_folders)
    target_compile_options(${target} PRIVATE ${OPKIT_KERNEL_OPTIMIZATION})
  else()
    target_precompile_headers(${target} REUSE_FROM opkit_test_headers)
  endif()
  add_test(NAME ${folder} COMMAND ${target})
endfunction()

file(GLOB test_folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM test_folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES test_folders)
foreach(folder IN LISTS test_folders)
  add_test_folder(${folder})
endforeach()

# Damaged models ask for terabytes, and must be told no.
set_tests_properties(fuzz PROPERTIES ENVIRONMENT ASAN_OPTIONS=allocator_may_return_null=1)

add_dependencies(cli_tests opkit_cli)
target_compile_definitions(cli_tests PRIVATE OPKIT_TOOL="$<TARGET_FILE:opkit_cli>")

# Only ThreadSanitizer makes this worth its compile time. One instruction set has all the code that threads share.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  add_executable(threads_tests threads/sharing.cpp support/notation.cpp)
  target_compile_definitions(threads_tests PRIVATE OPKIT_ONLY_TARGET=portable)
  target_link_libraries(threads_tests PRIVATE opkit_test_main)
  add_test(NAME threads COMMAND threads_tests)
endif()

# The count is that of the training script's own NumPy code.
add_test(NAME embedded_example COMMAND digits)
set_tests_properties(embedded_example PROPERTIES PASS_REGULAR_EXPRESSION "\n196 of 200 right")

# Benchmarks are built only by name: `--target bench_gemm` for bench/gemm.cpp.
file(GLOB benchmarks CONFIGURE_DEPENDS bench/*.cpp)
foreach(source IN LISTS benchmarks)
  cmake_path(GET source STEM name)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${source})
  target_compile_options(bench_${name} PRIVATE -O2 -DNDEBUG)
  target_link_libraries(bench_${name} PRIVATE opkit_compiled)
  set_target_properties(bench_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endforeach()

# So are libFuzzer's targets, which need Clang: `--target fuzz_npy` for fuzz/parsers/npy.cpp.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/parsers/*.cpp)
foreach(source IN LISTS fuzzers)
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${source})
  target_compile_options(fuzz_${name} PRIVATE -O1 -fsanitize=fuzzer)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
endforeach()
target_link_libraries(fuzz_onnx PRIVATE opkit_compiled)
target_link_libraries(fuzz_profile PRIVATE opkit_compiled)
target_sources(fuzz_profile PRIVATE support/notation.cpp)

# A test that is a script of cmake/. Further arguments are its -D options.
function(add_script_test name script)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CXX_COMPILER}
                                -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/scratch/${name} ${ARGN}
                                -P ${CMAKE_CURRENT_SOURCE_DIR}/cmake/${script}.cmake)
  set_tests_properties(${name} PROPERTIES LABELS script)
endfunction()

add_script_test(layering check_layering)
add_script_test(amalgamation check_amalgamation)
add_script_test(docs check_docs)
add_script_test(packaging check_packaging)
add_script_test(single_header_is_current amalgamate -DCHECK=ON)

add_executable(firmware_cases firmware/write_cases.cpp support/notation.cpp)
target_link_libraries(firmware_cases PRIVATE opkit_compiled)
add_script_test(firmware check_firmware -DTOOL=$<TARGET_FILE:opkit_cli> -DWRITER=$<TARGET_FILE:firmware_cases>)
set_tests_properties(firmware PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: no toolchain")

file(GLOB must_not_compile CONFIGURE_DEPENDS compile_errors/*.cpp)
foreach(source IN LISTS must_not_compile)
  cmake_path(GET source STEM name)
  add_script_test(compile_error_${name} expect_compile_error -DSOURCE=${source})
endforeach()
