# Compiles each header as the only thing in a source file. This takes minutes, so it is run by hand:
#
#   cmake [-DCOMPILER=clang++] [-DONLY=io/] -P tests/cmake/check_headers_alone.cmake
cmake_minimum_required(VERSION 3.21)

if(NOT COMPILER)
  set(COMPILER c++)
endif()
cmake_path(SET include NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../include)
file(GLOB_RECURSE headers RELATIVE ${include} ${include}/*.hpp)
list(FILTER headers INCLUDE REGEX "^opkit/${ONLY}")

foreach(header IN LISTS headers)
  execute_process(COMMAND ${COMPILER} -std=c++20 -fsyntax-only -I${include} -include ${header} -x c++ /dev/null
                  RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(SEND_ERROR "${header} does not compile alone")
  endif()
endforeach()
