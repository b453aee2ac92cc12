# Builds the library with cargo. It gives the targets hemiola::static and hemiola::shared, and installs them.
cmake_minimum_required(VERSION 3.18)
file(STRINGS "${CMAKE_CURRENT_SOURCE_DIR}/../../Cargo.toml" version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(hemiola VERSION ${version} LANGUAGES C)
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

option(HEMIOLA_TRACY "Send zones and plots to Tracy" OFF)
set(HEMIOLA_PROFILE release CACHE STRING "Cargo's profile: release or dev")
set(HEMIOLA_TARGET "" CACHE STRING "Rust's name for the target, if it is not cargo's default")
set(HEMIOLA_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
find_program(HEMIOLA_CARGO cargo PATHS "$ENV{HOME}/.cargo/bin" REQUIRED)
if(CMAKE_CROSSCOMPILING AND NOT HEMIOLA_TARGET)
    message(FATAL_ERROR "To cross-compile Hemiola, set HEMIOLA_TARGET to Rust's name for the target")
endif()

set(flags --locked --package hemiola-c --profile ${HEMIOLA_PROFILE} --target-dir "${HEMIOLA_TARGET_DIR}")
if(HEMIOLA_TARGET)
    list(APPEND flags --target ${HEMIOLA_TARGET})
endif()

# What Rust's standard library, and Tracy, need of the system.
if(WIN32)
    set(HEMIOLA_SYSTEM_LIBRARIES ntdll userenv ws2_32 dbghelp advapi32)
else()
    set(HEMIOLA_SYSTEM_LIBRARIES dl m)
    if(NOT ANDROID)
        list(APPEND HEMIOLA_SYSTEM_LIBRARIES pthread)
    endif()
endif()
if(HEMIOLA_TRACY)
    list(APPEND flags --features tracy)
    if(APPLE)
        list(APPEND HEMIOLA_SYSTEM_LIBRARIES c++)
    elseif(NOT MSVC)
        list(APPEND HEMIOLA_SYSTEM_LIBRARIES stdc++)
    endif()
endif()

string(REGEX REPLACE "^dev$" debug folder ${HEMIOLA_PROFILE})
get_filename_component(built "${HEMIOLA_TARGET_DIR}/${HEMIOLA_TARGET}/${folder}" ABSOLUTE)
include(cmake/hemiola-targets.cmake)
hemiola_import("${PROJECT_SOURCE_DIR}/include" "${built}" "${built}" "${HEMIOLA_SYSTEM_LIBRARIES}")

add_custom_target(hemiola_cargo ALL
    COMMAND "${HEMIOLA_CARGO}" build ${flags}
    BYPRODUCTS ${hemiola_linked} ${hemiola_loaded}
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    USES_TERMINAL VERBATIM)
add_dependencies(hemiola::static hemiola_cargo)
add_dependencies(hemiola::shared hemiola_cargo)

# The installed files find each other by relative paths, so the copy can be moved.
set(cmake_dir "${CMAKE_INSTALL_LIBDIR}/cmake/hemiola")
file(RELATIVE_PATH LIB_TO_INCLUDE "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
file(RELATIVE_PATH LIB_TO_BIN "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_BINDIR}")
list(JOIN HEMIOLA_SYSTEM_LIBRARIES " -l" SYSTEM_FLAGS)
configure_file(cmake/hemiola-config.cmake.in hemiola-config.cmake @ONLY)
configure_file(cmake/hemiola.pc.in hemiola.pc @ONLY)
write_basic_package_version_file(hemiola-config-version.cmake COMPATIBILITY SameMinorVersion)

install(FILES include/hemiola.h include/hemiola.hpp TYPE INCLUDE)
install(FILES ${hemiola_linked} TYPE LIB)
if(hemiola_loaded)
    install(PROGRAMS ${hemiola_loaded} TYPE BIN)
endif()
install(FILES csharp/Hemiola.cs DESTINATION "${CMAKE_INSTALL_DATADIR}/hemiola")
install(FILES "${PROJECT_BINARY_DIR}/hemiola.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES cmake/hemiola-targets.cmake "${PROJECT_BINARY_DIR}/hemiola-config.cmake"
    "${PROJECT_BINARY_DIR}/hemiola-config-version.cmake" DESTINATION "${cmake_dir}")
