cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

if(OPKIT_FOLDER)
  add_subdirectory(${OPKIT_FOLDER} opkit)
elseif(OPKIT_URL)
  include(FetchContent)
  FetchContent_Declare(opkit GIT_REPOSITORY ${OPKIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(opkit)
else()
  find_package(opkit 0.1 REQUIRED)
endif()

if(TARGET opkit_compiled OR CMAKE_BUILD_TYPE)
  message(FATAL_ERROR "in another project, opkit must build nothing of its own and leave the build type alone")
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE opkit::opkit)
