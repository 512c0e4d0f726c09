# Runs the amalgamation on a small library with each awkward kind of inclusion, and compiles the result.
cmake_minimum_required(VERSION 3.21)

file(REMOVE_RECURSE ${SCRATCH})
set(library ${SCRATCH}/include/opkit)
file(WRITE ${library}/base.hpp "#pragma once\nconstexpr int base[] = {1, 2};\n")
file(WRITE ${library}/extra.hpp "#pragma once\n#include \"opkit/base.hpp\"\nconstexpr int extra = base[1];\n")
file(WRITE ${library}/body.inl "constexpr int body = base[0];\n")
file(WRITE ${library}/opkit.hpp [[
#pragma once
#if EARLY
#include "opkit/extra.hpp"
#endif
#include "opkit/base.hpp"
#include "opkit/extra.hpp"  // again
#include "opkit/extra.hpp"
namespace one {
#include "opkit/body.inl"
}
namespace two {
#include "opkit/body.inl"
}
]])
file(WRITE ${SCRATCH}/main.cpp "#include <opkit/opkit.hpp>\nstatic_assert(one::body + two::body == extra);\n")

set(amalgamate -DROOT=${SCRATCH} -P ${CMAKE_CURRENT_LIST_DIR}/amalgamate.cmake)
execute_process(COMMAND ${CMAKE_COMMAND} ${amalgamate} COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${CMAKE_COMMAND} -DCHECK=ON ${amalgamate} COMMAND_ERROR_IS_FATAL ANY)
foreach(early 0 1)
  execute_process(COMMAND ${COMPILER} -std=c++20 -fsyntax-only -DEARLY=${early} -I${SCRATCH}/single_include
                          ${SCRATCH}/main.cpp COMMAND_ERROR_IS_FATAL ANY)
endforeach()

file(APPEND ${library}/body.inl "// changed\n")
execute_process(COMMAND ${CMAKE_COMMAND} -DCHECK=ON ${amalgamate} ERROR_VARIABLE complaint)
if(NOT complaint MATCHES "is stale")
  message(FATAL_ERROR "a stale single header went unnoticed")
endif()
