# Builds and runs consumer/ each way that CMake users get opkit.
cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

function(build source name)
  run(${CMAKE_COMMAND} -S ${source} -B ${name} -DCMAKE_CXX_COMPILER=${COMPILER} ${ARGN})
  run(${CMAKE_COMMAND} --build ${name})
endfunction()

function(consume name option)
  build(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/consumer ${name} ${option})
  run(${SCRATCH}/${name}/consumer)
endfunction()

consume(subdirectory -DOPKIT_FOLDER=${root})

# A repository of the files as they are now, committed or not.
file(COPY ${root}/CMakeLists.txt ${root}/LICENSE ${root}/include DESTINATION ${SCRATCH}/repository)
set(git git -C repository -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false)
run(${git} init --quiet --initial-branch=main)
run(${git} add .)
run(${git} commit --quiet --message=opkit)
consume(fetched -DOPKIT_URL=file://${SCRATCH}/repository)

build(${SCRATCH}/repository library -DOPKIT_BUILD_TESTS=OFF -DOPKIT_BUILD_EXAMPLES=OFF)
run(${CMAKE_COMMAND} --install library --prefix ${SCRATCH}/prefix)
run(${CMAKE_CPACK_COMMAND} --config library/CPackConfig.cmake)
# A package must not lead back to its sources.
file(REMOVE_RECURSE ${SCRATCH}/repository ${SCRATCH}/library)
consume(installed -DCMAKE_PREFIX_PATH=${SCRATCH}/prefix)

file(GLOB archive ${SCRATCH}/opkit-*.tar.gz)
file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${SCRATCH}/archive)
file(GLOB unpacked ${SCRATCH}/archive/*)
consume(archived -DCMAKE_PREFIX_PATH=${unpacked})
