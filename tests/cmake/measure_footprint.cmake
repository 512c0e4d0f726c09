# Builds the programs of tests/footprint/ as docs/installing.md describes, and prints what each costs.
#
#   cmake [-DCOMPILER=clang++] [-DONLY=ten_ops] -P tests/cmake/measure_footprint.cmake
cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

set(lean -std=c++20 -DNDEBUG -fno-exceptions -fno-rtti -fno-asynchronous-unwind-tables -ffunction-sections
         -fdata-sections -Wl,--gc-sections -no-pie -fno-pie -s)

# Further arguments are compiler options.
function(measure name source)
  if(NOT name MATCHES "^${ONLY}")
    return()
  endif()
  set(compile ${COMPILER} ${lean} ${ARGN} -I${root}/include ${root}/tests/footprint/${source}.cpp -o ${name})
  run(bash -c "TIMEFORMAT='${name}: %1U s user, %1S s system' && time \"$@\"" bash ${compile})
  file(SIZE ${SCRATCH}/${name} bytes)
  message("${name}: ${bytes} bytes")
endfunction()

measure(shapes_only shapes_only -Os)
measure(ten_ops_plain classifier -Os -DOPS=TenOps -DKERNELS=reference)
measure(ten_ops_simd classifier -Os -DOPS=TenOps -DKERNELS=all)
measure(ten_ops_avx2 classifier -Os -DOPS=TenOps -DKERNELS=all -flto=1 -DOPKIT_ONLY_TARGET=avx2)
measure(everything classifier -Os -DOPS=ops::all -DKERNELS=all)
