# Gives the target wayfar::wayfar, by add_subdirectory or, once installed, by find_package(wayfar).
cmake_minimum_required(VERSION 3.21)

file(STRINGS include/wayfar/base.h version REGEX "^#define WF_VERSION_(MAJOR|MINOR|PATCH) ")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(wayfar VERSION ${version} DESCRIPTION "A streaming core for open worlds" LANGUAGES C)

option(WAYFAR_INSTALL "Add wayfar's install rules" ${PROJECT_IS_TOP_LEVEL})
include(GNUInstallDirs)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
add_library(wayfar ${sources})
add_library(wayfar::wayfar ALIAS wayfar)
target_include_directories(wayfar
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE src)
set_target_properties(wayfar PROPERTIES
    C_STANDARD 11
    C_STANDARD_REQUIRED ON
    C_EXTENSIONS OFF
    C_VISIBILITY_PRESET hidden
    POSITION_INDEPENDENT_CODE ON
    DEFINE_SYMBOL WF_EXPORTS
    VERSION ${PROJECT_VERSION}
    # Before 1.0 each minor version may break the interface.
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(BUILD_SHARED_LIBS)
    target_compile_definitions(wayfar INTERFACE WF_SHARED)
endif()

# No fused or reordered arithmetic, whatever the game's own flags are, so that every build gives the same bits.
if(MSVC)
    target_compile_options(wayfar PRIVATE /fp:precise $<$<C_COMPILER_ID:MSVC>:/experimental:c11atomics>
        $<$<C_COMPILER_ID:Clang>:/clang:-ffp-contract=off>)
else()
    target_compile_options(wayfar PRIVATE -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math)
    target_link_libraries(wayfar PRIVATE m)
endif()

if(WAYFAR_INSTALL)
    include(CMakePackageConfigHelpers)
    set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/wayfar)
    install(TARGETS wayfar EXPORT wayfar)
    install(DIRECTORY include/wayfar TYPE INCLUDE)
    install(EXPORT wayfar NAMESPACE wayfar:: FILE wayfarConfig.cmake DESTINATION ${package_dir})
    write_basic_package_version_file(wayfarConfigVersion.cmake COMPATIBILITY SameMinorVersion)
    install(FILES ${PROJECT_BINARY_DIR}/wayfarConfigVersion.cmake DESTINATION ${package_dir})
endif()
