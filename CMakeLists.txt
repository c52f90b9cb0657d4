cmake_minimum_required(VERSION 3.20)
project(sastrugi VERSION 0.1.0 DESCRIPTION "Weather for 3D scenes and terrains" LANGUAGES C CXX)

option(SASTRUGI_TESTS "Build the tests" OFF)
option(SASTRUGI_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(SASTRUGI_FUZZ "Build the libFuzzer targets, with Clang and the sanitizers" OFF)
option(SASTRUGI_VIEWER "Build the viewer, which fetches three.js with npm" ON)
option(SASTRUGI_MPI "Build sastrugi-mpi, if MPI is found" ON)
option(SASTRUGI_AVX512 "Compile kernels for AVX-512 too" ON)
set(SASTRUGI_SANITIZE_FLAGS -O1 CACHE STRING "Flags that follow those of the sanitizers")
option(SASTRUGI_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_STANDARD 17) # only for shims over libraries without a C interface
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes> -Wvla -Wformat=2
                    -Wno-missing-field-initializers $<$<BOOL:${SASTRUGI_WERROR}>:-Werror>)
# Vectors are passed only to functions that are inlined, and a pragma does not silence gcc's notes on their ABI.
add_compile_options(-Wno-psabi)
# Without the first two, loops do not vectorise. Without the third, results depend on the instruction set.
add_compile_options(-fno-math-errno -fno-trapping-math -ffp-contract=off)
if(SASTRUGI_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -Wno-pass-failed) # instrumented loops do not vectorise
endif()
if(SASTRUGI_SANITIZE OR SASTRUGI_FUZZ)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_options(-g1) # lines are enough for their reports, and variables would double the time of the build
  if(SASTRUGI_SANITIZE)
    add_compile_options("SHELL:${SASTRUGI_SANITIZE_FLAGS}")
  endif()
  add_link_options(-fsanitize=address,undefined)
  if(SASTRUGI_FUZZ) # Clang counts an empty array, NULL plus 0, as an overflow; the build with gcc keeps this check
    add_compile_options(-fno-sanitize=pointer-overflow)
  endif()
endif()

include(cmake/dependencies.cmake)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS src/*.c src/*.cpp)
list(FILTER engine_sources EXCLUDE REGEX "vdb/shim\\.cpp$")
add_library(engine OBJECT ${engine_sources})
target_include_directories(engine PUBLIC src include)
target_compile_definitions(engine PUBLIC SASTRUGI_VERSION="${PROJECT_VERSION}")
target_link_libraries(engine PUBLIC ${SASTRUGI_LIBRARIES})

include(cmake/kernels.cmake)
include(cmake/vdb.cmake)
include(cmake/weights.cmake)

add_library(libsastrugi SHARED)
set_target_properties(libsastrugi PROPERTIES OUTPUT_NAME sastrugi EXPORT_NAME sastrugi VERSION ${PROJECT_VERSION}
                      SOVERSION 0)
target_link_libraries(libsastrugi PRIVATE engine)
if(NOT APPLE AND NOT WIN32) # C++ templates would else be exported too
  target_link_options(libsastrugi PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/packaging/exports.map)
endif()

# The command sees the public header alone. It holds the engine itself, so that it can be copied elsewhere.
add_library(host STATIC apps/host/host.c)
add_library(command OBJECT apps/cli/command.c apps/cli/console.c apps/cli/pages.c)
target_include_directories(command PRIVATE include)
add_executable(sastrugi apps/cli/main.c $<TARGET_OBJECTS:command> $<TARGET_OBJECTS:engine>)
target_include_directories(sastrugi PRIVATE include)
target_link_libraries(sastrugi PRIVATE host ${SASTRUGI_LIBRARIES})
add_dependencies(sastrugi sastrugi_vdb)

include(GNUInstallDirs)
include(cmake/viewer.cmake)
include(cmake/mpi.cmake)
include(cmake/install.cmake)

foreach(benchmark dem_flow frost_band machine mpm_block raw_rays surface_mesh wind_cube)
  add_executable(${benchmark} EXCLUDE_FROM_ALL benchmarks/${benchmark}.c)
  target_link_libraries(${benchmark} PRIVATE engine)
endforeach()
foreach(clock device_clock loop_clock)
  add_library(${clock} MODULE EXCLUDE_FROM_ALL benchmarks/${clock}.c)
  set_target_properties(${clock} PROPERTIES PREFIX "")
  target_link_libraries(${clock} PRIVATE ${CMAKE_DL_LIBS})
endforeach()

if(SASTRUGI_TESTS OR SASTRUGI_FUZZ)
  include(cmake/fuzz.cmake)
endif()
if(SASTRUGI_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
