# `sastrugi-mpi`: the command, with MPI between its ranks. Without MPI it is left out, and a wheel never has it.
add_custom_target(mpi) # for scripts, which then need not ask whether it is left out
if(SASTRUGI_MPI AND NOT SKBUILD AND NOT CMAKE_CROSSCOMPILING)
  find_package(MPI 3 QUIET COMPONENTS C)
endif()
if(NOT SASTRUGI_MPI OR NOT MPI_C_FOUND)
  message(STATUS "Leaving out sastrugi-mpi, which needs the package libopenmpi-dev or another MPI")
  return()
endif()

add_executable(sastrugi-mpi apps/mpi/main.c $<TARGET_OBJECTS:command> $<TARGET_OBJECTS:engine>)
target_include_directories(sastrugi-mpi PRIVATE include)
target_link_libraries(sastrugi-mpi PRIVATE host ${SASTRUGI_LIBRARIES} MPI::MPI_C)
add_dependencies(sastrugi-mpi sastrugi_vdb)
add_dependencies(mpi sastrugi-mpi)
install(TARGETS sastrugi-mpi)
