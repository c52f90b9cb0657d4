# What `cmake --install`, the Debian package and the wheel hold. An installed tree can be moved.
include(CMakePackageConfigHelpers)

set_source_files_properties(src/base/system.c PROPERTIES COMPILE_DEFINITIONS SASTRUGI_LIBDIR="${CMAKE_INSTALL_LIBDIR}")

if(SKBUILD) # the wheel keeps all beside its Python; a library without a version needs no links
  set_property(TARGET libsastrugi PROPERTY VERSION)
  set_property(TARGET libsastrugi PROPERTY SOVERSION)
  install(TARGETS sastrugi libsastrugi sastrugi_vdb DESTINATION sastrugi/native)
  return()
endif()

install(TARGETS sastrugi)
install(TARGETS libsastrugi EXPORT sastrugi INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${vdb_module} DESTINATION ${CMAKE_INSTALL_LIBDIR}/sastrugi)
install(DIRECTORY include/sastrugi TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sastrugi)
install(EXPORT sastrugi NAMESPACE sastrugi:: FILE sastrugi-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(sastrugi-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_BINARY_DIR}/sastrugi-config-version.cmake DESTINATION ${package_folder})
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(packaging/sastrugi.pc.in sastrugi.pc @ONLY)
install(FILES ${CMAKE_BINARY_DIR}/sastrugi.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(NOT CMAKE_CROSSCOMPILING)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:sastrugi>\" list --man OUTPUT_FILE \"${CMAKE_BINARY_DIR}/sastrugi.1\")")
  install(FILES ${CMAKE_BINARY_DIR}/sastrugi.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
install(FILES packaging/completions/sastrugi.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME sastrugi)
install(FILES packaging/completions/_sastrugi DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Sastrugi authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
string(REGEX REPLACE ".*\\." "libgdal" gdal_package ${gdal_file})
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ocl-icd-libopencl1, opencl-icd")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ffmpeg, ${gdal_package}")
include(CPack)
