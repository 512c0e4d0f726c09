cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

if(OPKIT_FOLDER)
  add_subdirectory(${OPKIT_FOLDER} opkit)
  if(TARGET opkit_compiled OR CMAKE_BUILD_TYPE)
    message(FATAL_ERROR "as a subdirectory, opkit must build nothing of its own and leave the build type alone")
  endif()
else()
  find_package(opkit 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE opkit::opkit)
