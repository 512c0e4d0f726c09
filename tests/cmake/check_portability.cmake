# Builds tests/portability/ from a copy of the single header, with each compiler. For x86-64 Debian, in CI.
#
#   cmake [-DONLY=mingw] -P tests/cmake/check_portability.cmake
cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

run(${CMAKE_COMMAND} -DOUTPUT=${SCRATCH}/opkit/opkit.hpp -P ${CMAKE_CURRENT_LIST_DIR}/amalgamate.cmake)
set(options -std=c++20 -I. -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror -pthread)
set(answers ${root}/tests/portability/answers.cpp)
set(main ${root}/tests/portability/main.cpp)

# Unoptimised, every inline function has a copy that the linker may hand to the other file, and it keeps the
# first. So the plain file gets whatever the two have in common from the flagged one.
if(gcc MATCHES "^${ONLY}")
  run(g++ ${options} -c ${answers} -DCHECK=check_flagged -mavx2 -mfma -ffast-math -o flagged.o)
  run(g++ ${options} flagged.o ${answers} ${main} -DCHECK=check_plain -DWITH_FLAGGED -o two_flags)
  run(./two_flags)
endif()

if(clang MATCHES "^${ONLY}")
  run(clang++-19 ${options} ${answers} ${main} -DCHECK=check_plain -Dopkit=other_name -o renamed)
  run(./renamed)
  execute_process(COMMAND nm --demangle ${SCRATCH}/renamed OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
  if(symbols MATCHES "opkit::")
    message(SEND_ERROR "with -Dopkit=other_name, the program still has symbols in the namespace opkit")
  endif()
endif()

if(aarch64 MATCHES "^${ONLY}")
  run(aarch64-linux-gnu-g++ ${options} ${answers} ${main} -DCHECK=check_plain -static -o aarch64)
  run(qemu-aarch64 aarch64)
endif()

if(mingw MATCHES "^${ONLY}")
  run(x86_64-w64-mingw32-g++-posix ${options} ${answers} ${main} -DCHECK=check_plain -Wa,-mbig-obj -o mingw.exe)
endif()
