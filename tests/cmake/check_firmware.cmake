# Builds embedded models for a Cortex-M4 and runs them under QEMU. TOOL is opkit, and WRITER firmware_cases.
cmake_minimum_required(VERSION 3.21)

foreach(program IN ITEMS arm-none-eabi-g++ arm-none-eabi-size qemu-system-arm)
  find_program(path_of_${program} ${program})
  if(NOT path_of_${program})
    message("skipped: no toolchain, since ${program} is missing")
    return()
  endif()
endforeach()

cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../..)
set(example ${root}/examples/firmware)
file(REMOVE_RECURSE ${SCRATCH})
file(MAKE_DIRECTORY ${SCRATCH}/ops ${SCRATCH}/keywords)

# Leaves all that the command prints in `printed`.
function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${SCRATCH} TIMEOUT 120
                  RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${ARGN}\nended with ${status}:\n${output}")
  endif()
  set(printed "${output}" PARENT_SCOPE)
endfunction()

set(compile arm-none-eabi-g++ -std=c++20 -Os -mcpu=cortex-m4 -mfloat-abi=hard -fno-exceptions -fno-rtti
            -ffunction-sections -fdata-sections -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror -Wno-psabi)
run(${compile} -c ${example}/startup.cpp)

# Nothing defines _sbrk, so a program that uses the heap fails to link.
function(build_and_run source)
  run(${compile} -I${root}/include -I${root}/tests -I. ${source} startup.o -o program.elf
      --specs=nano.specs -nostartfiles -T ${example}/mps2_an386.ld -Wl,--gc-sections)
  run(qemu-system-arm -M mps2-an386 -display none -monitor none -serial none -semihosting -kernel program.elf)
  set(printed "${printed}" PARENT_SCOPE)
endfunction()

# The count is that of the training script's own NumPy code.
run(${TOOL} embed ${example}/digits.onnx --dim batch=1 -o digits.hpp)
build_and_run(${example}/digits.cpp)
if(NOT printed MATCHES "\n196\n")
  message(FATAL_ERROR "expected 196 digits to be read correctly, got:\n${printed}")
endif()

run(${WRITER} ops)
build_and_run(ops/main.cpp)

set(keywords $ENV{OPKIT_TEST_DATA}/models/emx_kws_qdq)
if(NOT EXISTS ${keywords})
  message("The keyword spotter is left out: OPKIT_TEST_DATA does not name a folder with it")
  return()
endif()
run(${WRITER} keywords ${keywords})
build_and_run(keywords/main.cpp)

run(${TOOL} embed ${keywords}/model.onnx --shape serving_default_input:0=1x1960 --json)
foreach(figure IN ITEMS weight_bytes arena_bytes live_bytes)
  string(JSON ${figure} GET "${printed}" ${figure})
endforeach()
run(arm-none-eabi-size program.elf)
string(REGEX MATCH "[0-9]+" flash_bytes "${printed}")
math(EXPR code_bytes "${flash_bytes} - ${weight_bytes}")
math(EXPR largest_arena "${live_bytes} * 110 / 100")
message("keyword spotter: code ${code_bytes}, weights ${weight_bytes}, arena ${arena_bytes}, alive ${live_bytes}")
if(code_bytes GREATER_EQUAL 16000 OR arena_bytes GREATER largest_arena)
  message(FATAL_ERROR "expected code under 16000 bytes, and an arena of at most ${largest_arena}")
endif()
