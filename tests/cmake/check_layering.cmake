# A folder of include/opkit/ includes only itself and the folders before it here.
cmake_minimum_required(VERSION 3.21)

set(layers core simd kernels symbolic graph registry ops analysis rewrite support dispatch cpu runtime io)

cmake_path(SET library NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../include/opkit)
file(GLOB_RECURSE files RELATIVE ${library} ${library}/*)
list(FILTER files INCLUDE REGEX "/")  # the umbrella headers at the top may include anything

foreach(file IN LISTS files)
  string(REGEX REPLACE "/.*" "" folder ${file})
  list(FIND layers ${folder} level)
  if(level EQUAL -1)
    message(SEND_ERROR "${file} is in no known layer; give ${folder}/ its place in ${CMAKE_CURRENT_LIST_FILE}")
    continue()
  endif()
  math(EXPR allowed_count "${level} + 1")
  list(SUBLIST layers 0 ${allowed_count} allowed)
  list(JOIN allowed "|" allowed)

  file(STRINGS ${library}/${file} inclusions REGEX "^ *# *include *(\"|<opkit/)")
  list(FILTER inclusions EXCLUDE REGEX "^#include \"opkit/(${allowed})/")
  foreach(inclusion IN LISTS inclusions)
    message(SEND_ERROR "${file} has ${inclusion}, expected \"opkit/(${allowed})/...\"")
  endforeach()
endforeach()
