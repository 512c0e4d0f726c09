cmake_minimum_required(VERSION 3.21)

file(STRINGS include/opkit/core/config.hpp opkit_version REGEX "define OPKIT_VERSION")
string(REGEX MATCH "[0-9.]+" opkit_version "${opkit_version}")
project(opkit VERSION ${opkit_version} LANGUAGES CXX
        DESCRIPTION "Op dispatch and shape inference, with SIMD CPU kernels")

option(OPKIT_BUILD_EXAMPLES "Build the opkit tool and the examples" ${PROJECT_IS_TOP_LEVEL})
option(OPKIT_BUILD_TESTS "Build the tests, and the examples that they need" ${PROJECT_IS_TOP_LEVEL})
option(OPKIT_BUILD_PROTOBUF_EXAMPLE "Build the adapter for onnx::GraphProto, which needs libonnx-dev" OFF)
option(OPKIT_INSTALL "Install the headers, the package and the tool" ${PROJECT_IS_TOP_LEVEL})
option(OPKIT_WARNINGS_AS_ERRORS "Fail on a warning in opkit's own programs" OFF)
set(OPKIT_KERNEL_OPTIMIZATION -O2 CACHE STRING "For the tuned kernels and their tests, in every build type")

include(GNUInstallDirs)
find_package(Threads)  # absent on bare metal

add_library(opkit INTERFACE)
add_library(opkit::opkit ALIAS opkit)
target_compile_features(opkit INTERFACE cxx_std_20)
target_include_directories(opkit INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(opkit INTERFACE $<TARGET_NAME_IF_EXISTS:Threads::Threads>)

if(OPKIT_INSTALL)
  include(CMakePackageConfigHelpers)
  set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/opkit)
  write_basic_package_version_file(opkitConfigVersion.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
  file(CONFIGURE OUTPUT opkitConfig.cmake @ONLY CONTENT [[
find_package(Threads QUIET)
include("${CMAKE_CURRENT_LIST_DIR}/opkitTargets.cmake")
]])
  install(DIRECTORY include/opkit TYPE INCLUDE)
  install(TARGETS opkit EXPORT opkitTargets)
  install(EXPORT opkitTargets NAMESPACE opkit:: DESTINATION ${package_folder})
  install(FILES ${PROJECT_BINARY_DIR}/opkitConfig.cmake ${PROJECT_BINARY_DIR}/opkitConfigVersion.cmake
          DESTINATION ${package_folder})
  install(FILES LICENSE TYPE DOC)
  if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ)
    set(CPACK_PACKAGE_FILE_NAME opkit-${PROJECT_VERSION})
    include(CPack)
  endif()
endif()

if(NOT OPKIT_BUILD_EXAMPLES AND NOT OPKIT_BUILD_TESTS)
  return()
endif()

# The rest concerns opkit's own programs, and does not reach its users.
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug, or None for the quickest build" FORCE)
endif()
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")  # the kernels are tuned at -O2
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion $<$<BOOL:${OPKIT_WARNINGS_AS_ERRORS}>:-Werror>)

set(amalgamate_script ${PROJECT_SOURCE_DIR}/tests/cmake/amalgamate.cmake)
add_custom_target(opkit_amalgamate COMMAND ${CMAKE_COMMAND} -P ${amalgamate_script} VERBATIM
                  COMMENT "Generating single_include/opkit/opkit.hpp")

enable_testing()
add_subdirectory(examples)
if(OPKIT_BUILD_TESTS)
  add_subdirectory(tests)
endif()
