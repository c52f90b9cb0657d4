# Every tests/LAYER/test_NAME.c is a cmocka program, linked with the engine and the helpers in support/.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC engine PkgConfig::CMOCKA)

set(SASTRUGI_TESTS_MATCHING "." CACHE STRING "Build only the tests whose paths match this")
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
list(FILTER test_sources INCLUDE REGEX "${SASTRUGI_TESTS_MATCHING}")
foreach(source ${test_sources})
  string(REGEX REPLACE "/test_(.*)\\.c$" "_\\1" name ${source})
  string(REPLACE "/" "_" name ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  # Tests share the cores, where spinning threads would starve each other.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
  # The longest start first, so that none is left running alone.
  if(name STREQUAL effects_every_effect)
    set_tests_properties(${name} PROPERTIES COST 1000)
  elseif(name MATCHES "^solvers_(air|granular|liquid)$")
    set_tests_properties(${name} PROPERTIES COST 100)
  endif()
endforeach()
