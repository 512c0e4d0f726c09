# SOURCE must fail to compile, and the compiler must print the text of each of its `// expect: TEXT` lines.
cmake_minimum_required(VERSION 3.21)

file(STRINGS ${SOURCE} expectations REGEX "^// expect: ")
if(NOT expectations)
  message(FATAL_ERROR "${SOURCE} has no line `// expect: TEXT`")
endif()

execute_process(COMMAND ${COMPILER} -std=c++20 -fsyntax-only -I${CMAKE_CURRENT_LIST_DIR}/../../include
                        -I${CMAKE_CURRENT_LIST_DIR}/.. ${SOURCE}
                RESULT_VARIABLE status ERROR_VARIABLE diagnostics)
if(status EQUAL 0)
  message(FATAL_ERROR "${SOURCE} compiled, expected an error")
endif()

foreach(expectation IN LISTS expectations)
  string(REPLACE "// expect: " "" text "${expectation}")
  string(FIND "${diagnostics}" "${text}" position)
  if(position EQUAL -1)
    message(FATAL_ERROR "expected the compiler to say \"${text}\", but it said:\n${diagnostics}")
  endif()
endforeach()
