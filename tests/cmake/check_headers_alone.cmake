# Compiles each header as the only thing in a source file.
#
#   cmake [-DCOMPILER=clang++] [-DONLY=io/] -P tests/cmake/check_headers_alone.cmake
#
# To be quick and yet hide no missing inclusion, each starts from the largest precompiled header that it
# includes anyway.
cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

# Largest first. A plus joins headers that are precompiled together.
set(bases cpu/common+simd/vector simd/vector analysis/assembler cpu/common ops/common registry/builder core/tensor)

file(GLOB_RECURSE headers RELATIVE ${root}/include/opkit ${root}/include/*.hpp)
list(TRANSFORM headers REPLACE "\\.hpp$" "")
foreach(header IN LISTS headers)
  file(STRINGS ${root}/include/opkit/${header}.hpp included REGEX "^#include \"opkit/.*\\.hpp\"")
  list(TRANSFORM included REPLACE ".*\"opkit/(.*)\\.hpp\".*" "\\1" OUTPUT_VARIABLE includes_of_${header})
endforeach()

# Sets `reached` to a header and all that it includes, directly or not.
function(find_reached header)
  set(reached "")
  set(latest ${header})
  while(latest)
    list(APPEND reached ${latest})
    set(next "")
    foreach(member IN LISTS latest)
      list(APPEND next ${includes_of_${member}})
    endforeach()
    list(REMOVE_DUPLICATES next)
    list(REMOVE_ITEM next ${reached})
    set(latest ${next})
  endwhile()
  set(reached ${reached} PARENT_SCOPE)
endfunction()

set(compile ${COMPILER} -std=c++20 -I${root}/include)
if(COMPILER MATCHES clang)
  list(APPEND compile -fpch-instantiate-templates)  # once, and not again for each header
endif()

# Sets `base_option` to what loads the largest base among `reached`, which it precompiles if need be.
function(find_base)
  set(base_option "" PARENT_SCOPE)
  foreach(base IN LISTS bases)
    string(REPLACE + ";" parts ${base})
    set(missing ${parts})
    list(REMOVE_ITEM missing ${reached})
    if(missing)
      continue()
    endif()
    string(MAKE_C_IDENTIFIER ${base} name)
    if(NOT EXISTS ${SCRATCH}/${name}.hpp)
      list(TRANSFORM parts REPLACE ".+" "#include \"opkit/\\0.hpp\"\n")
      file(WRITE ${SCRATCH}/${name}.hpp ${parts})
      run(${compile} -x c++-header ${name}.hpp -o ${name}.hpp.gch)
    endif()
    set(base_option -include ${SCRATCH}/${name}.hpp PARENT_SCOPE)
    return()
  endforeach()
endfunction()

list(FILTER headers INCLUDE REGEX "^${ONLY}")
foreach(header IN LISTS headers)
  find_reached(${header})
  find_base()
  file(WRITE ${SCRATCH}/main.cpp "#include \"opkit/${header}.hpp\"\n")
  execute_process(COMMAND ${compile} -fsyntax-only ${base_option} ${SCRATCH}/main.cpp RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(SEND_ERROR "opkit/${header}.hpp does not compile alone")
  endif()
endforeach()
