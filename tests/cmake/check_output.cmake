# PROGRAM must succeed and print exactly what the file EXPECTED holds.
cmake_minimum_required(VERSION 3.21)

execute_process(COMMAND ${PROGRAM} OUTPUT_VARIABLE printed COMMAND_ERROR_IS_FATAL ANY)
file(READ ${EXPECTED} expected)
if(NOT printed STREQUAL expected)
  message(FATAL_ERROR "${PROGRAM} does not print what ${EXPECTED} holds, but:\n${printed}")
endif()
