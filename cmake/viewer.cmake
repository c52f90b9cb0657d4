# `sastrugi view`: a program of its own, and its page with three.js bundled in. Without its packages it is left out.
find_library(CIVETWEB_LIBRARY civetweb)
find_program(NPM npm)
find_package(Threads)
if(NOT SASTRUGI_VIEWER OR NOT CIVETWEB_LIBRARY OR NOT NPM)
  message(STATUS "Leaving out the viewer, which needs the packages libcivetweb-dev and npm")
  return()
endif()

add_executable(sastrugi-view apps/viewer/main.c apps/viewer/command.c apps/viewer/routes.c apps/viewer/session.c)
target_include_directories(sastrugi-view PRIVATE include)
target_compile_definitions(sastrugi-view PRIVATE SASTRUGI_DATADIR="${CMAKE_INSTALL_DATADIR}")
target_link_libraries(sastrugi-view PRIVATE host libsastrugi ${CIVETWEB_LIBRARY} jansson Threads::Threads)
set_target_properties(sastrugi-view PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")

set(page ${PROJECT_SOURCE_DIR}/apps/viewer/page)
set(bundling ${CMAKE_BINARY_DIR}/page)
set(assets ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/viewer)
set(three ${bundling}/node_modules/three)
file(GLOB page_scripts CONFIGURE_DEPENDS ${page}/*.js)
file(MAKE_DIRECTORY ${bundling} ${assets})
add_custom_command(OUTPUT ${bundling}/node_modules/.package-lock.json DEPENDS ${page}/package-lock.json
  COMMAND ${CMAKE_COMMAND} -E copy ${page}/package.json ${page}/package-lock.json .
  COMMAND ${NPM} ci --omit=dev --ignore-scripts --no-audit --no-fund --loglevel error
  WORKING_DIRECTORY ${bundling} VERBATIM)
add_custom_command(OUTPUT ${assets}/viewer.js
  DEPENDS ${bundling}/node_modules/.package-lock.json ${page_scripts} ${page}/index.html ${page}/viewer.css
  COMMAND ${CMAKE_COMMAND} -E copy ${page_scripts} .
  COMMAND ${CMAKE_COMMAND} -E copy ${page}/index.html ${page}/viewer.css
          ${three}/examples/jsm/libs/draco/gltf/draco_decoder.wasm
          ${three}/examples/jsm/libs/draco/gltf/draco_wasm_wrapper.js ${assets}
  COMMAND ${CMAKE_COMMAND} -E copy ${three}/LICENSE ${assets}/three-licence.txt
  COMMAND node_modules/.bin/esbuild viewer.js --bundle --minify --format=esm --log-level=warning
          --outfile=${assets}/viewer.js
  WORKING_DIRECTORY ${bundling} VERBATIM)
add_custom_target(viewer ALL DEPENDS sastrugi sastrugi-view ${assets}/viewer.js)

if(SKBUILD)
  install(TARGETS sastrugi-view DESTINATION sastrugi/native)
  install(DIRECTORY ${assets} DESTINATION sastrugi/native)
else()
  install(TARGETS sastrugi-view)
  install(DIRECTORY ${assets} DESTINATION ${CMAKE_INSTALL_DATADIR}/sastrugi)
endif()
