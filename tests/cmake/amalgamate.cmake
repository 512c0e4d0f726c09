# Generates single_include/opkit/opkit.hpp.
#
#   cmake -P tests/cmake/amalgamate.cmake              writes it (to another place with -DOUTPUT=FILE)
#   cmake -DCHECK=ON -P tests/cmake/amalgamate.cmake   fails if it is stale
#
# A header with `#pragma once` is pasted where it is first included, and any other file (a per-target kernel
# body) at every inclusion. The compiler may skip an inclusion under #if, so that one does not count as the
# first: the header gets an include guard there, and is pasted again where it is next wanted.
#
# C++ text is always quoted here, since CMake would split it at semicolons.
cmake_minimum_required(VERSION 3.21)

if(NOT ROOT)
  cmake_path(SET ROOT NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../..)
endif()
if(NOT OUTPUT)
  set(OUTPUT ${ROOT}/single_include/opkit/opkit.hpp)
endif()

function(emit text)
  set_property(GLOBAL APPEND_STRING PROPERTY output "${text}")
endfunction()

# Adds to `depth` the conditionals that `text` opens, less those that it closes.
function(track_conditionals text)
  string(REGEX MATCHALL "\n *# *if" opened "${text}")
  string(REGEX MATCHALL "\n *# *endif" closed "${text}")
  list(LENGTH opened opened)
  list(LENGTH closed closed)
  math(EXPR depth "${depth} + ${opened} - ${closed}")
  set(depth ${depth} PARENT_SCOPE)
endfunction()

# Emits `text` with its inclusions expanded. `pasted` lists the headers that the compiler has surely seen here.
function(expand text is_conditional)
  set(depth 0)
  while(text MATCHES "\n#include [\"<](opkit/[^\">]+)[\">][^\n]*")
    set(directive "${CMAKE_MATCH_0}")
    set(name ${CMAKE_MATCH_1})
    string(FIND "${text}" "${directive}" start)
    string(LENGTH "${directive}" length)
    math(EXPR end "${start} + ${length}")
    string(SUBSTRING "${text}" 0 ${start} before)
    string(SUBSTRING "${text}" ${end} -1 text)
    if(before MATCHES "\n#define OPKIT_KERNEL_BODY (\"[^\"]+\")$")
      set(kernel_body ${CMAKE_MATCH_1})
    endif()
    emit("${before}")
    track_conditionals("${before}")
    if(depth GREATER 0)
      set(surely_pasted "${pasted}")
      paste(${name} ON)
      set(pasted "${surely_pasted}")
    else()
      paste(${name} ${is_conditional})
    endif()
  endwhile()
  emit("${text}")
  set(pasted "${pasted}" PARENT_SCOPE)
endfunction()

function(paste name is_conditional)
  if(name IN_LIST pasted)
    return()
  endif()
  file(READ ${ROOT}/include/${name} text)
  set(text "\n// ---- ${name}\n${text}")
  string(REPLACE "\n#include OPKIT_KERNEL_BODY" "\n#include ${kernel_body}" text "${text}")
  if(text MATCHES "\n#pragma once\n")
    string(REPLACE "\n#pragma once\n" "\n" text "${text}")
    list(APPEND pasted ${name})
    if(is_conditional)
      set_property(GLOBAL APPEND PROPERTY guarded ${name})
    endif()
  endif()

  get_property(guarded GLOBAL PROPERTY guarded)
  if(name IN_LIST guarded)
    string(MAKE_C_IDENTIFIER ${name} guard)
    string(TOUPPER ${guard} guard)
    emit("\n#ifndef ${guard}\n#define ${guard}")
  endif()
  expand("${text}" ${is_conditional})
  if(name IN_LIST guarded)
    emit("\n#endif\n")
  endif()
  set(pasted "${pasted}" PARENT_SCOPE)
endfunction()

emit("// opkit in one header. SPDX-License-Identifier: MIT
// Generated from include/opkit/ by `cmake -P tests/cmake/amalgamate.cmake`; edit the files there.
#pragma once
")
paste(opkit/opkit.hpp OFF)
get_property(output GLOBAL PROPERTY output)
string(REGEX REPLACE "\n\n\n+" "\n\n" output "${output}")

if(EXISTS ${OUTPUT})
  file(READ ${OUTPUT} current)
endif()
if(NOT CHECK)
  file(WRITE ${OUTPUT} "${output}")
elseif(NOT "${output}" STREQUAL "${current}")
  message(FATAL_ERROR "single_include/opkit/opkit.hpp is stale. Run: cmake -P tests/cmake/amalgamate.cmake")
endif()
