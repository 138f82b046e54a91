# A game that takes the core from the folder WAYFAR_COPY or, without that, from an installed package.
cmake_minimum_required(VERSION 3.21)
project(game C)

if(WAYFAR_COPY)
    add_subdirectory(${WAYFAR_COPY} wayfar)
else()
    find_package(wayfar ${WAYFAR_VERSION} EXACT REQUIRED)
endif()
add_executable(host ../../../lib/examples/host.c)
target_link_libraries(host PRIVATE wayfar::wayfar)
