# Builds and runs consumer/ both ways that users get opkit: installed, and as a subdirectory.
cmake_minimum_required(VERSION 3.21)

cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../..)
file(REMOVE_RECURSE ${SCRATCH})

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(build source name)
  run(${CMAKE_COMMAND} -S ${source} -B ${SCRATCH}/${name} -DCMAKE_CXX_COMPILER=${COMPILER} ${ARGN})
  run(${CMAKE_COMMAND} --build ${SCRATCH}/${name})
endfunction()

build(${root} library -DOPKIT_BUILD_TESTS=OFF -DOPKIT_BUILD_EXAMPLES=OFF)
run(${CMAKE_COMMAND} --install ${SCRATCH}/library --prefix ${SCRATCH}/prefix)
build(${CMAKE_CURRENT_LIST_DIR}/consumer installed -DCMAKE_PREFIX_PATH=${SCRATCH}/prefix)
run(${SCRATCH}/installed/consumer)

build(${CMAKE_CURRENT_LIST_DIR}/consumer subdirectory -DOPKIT_FOLDER=${root})
run(${SCRATCH}/subdirectory/consumer)
