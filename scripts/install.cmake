# What `cmake --install` and CPack deliver.
include(GNUInstallDirs)

install(TARGETS gguf-census gguf_census)
install(DIRECTORY include/gguf_census TYPE INCLUDE)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# Relative to its own place, so that an unpacked .tar.gz works anywhere.
file(RELATIVE_PATH pkgconfig_to_include "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
file(WRITE "${CMAKE_BINARY_DIR}/gguf-census.pc"
     "Name: ${PROJECT_NAME}\nDescription: ${PROJECT_DESCRIPTION}\nVersion: ${PROJECT_VERSION}\n"
     "Cflags: -I\${pcfiledir}/${pkgconfig_to_include}\nLibs: -L\${pcfiledir}/.. -lgguf_census -pthread -lm\n")
install(FILES "${CMAKE_BINARY_DIR}/gguf-census.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

function(add_manual kind name destination)
  set(path "${CMAKE_BINARY_DIR}/manual/${name}")
  file(MAKE_DIRECTORY "${CMAKE_BINARY_DIR}/manual")
  add_custom_command(OUTPUT "${path}" COMMAND make-manual ${kind} > "${path}" DEPENDS make-manual)
  add_custom_target(manual_${kind} ALL DEPENDS "${path}")
  install(FILES "${path}" DESTINATION "${destination}")
endfunction()

if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_manual(man gguf-census.1 "${CMAKE_INSTALL_MANDIR}/man1")
  add_manual(bash gguf-census "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
  add_manual(zsh _gguf-census "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")
  add_manual(fish gguf-census.fish "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")
endif()

set(CPACK_GENERATOR TGZ)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_CONTACT "The gguf-census authors")
set(CPACK_PACKAGE_FILE_NAME "${PROJECT_NAME}-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
