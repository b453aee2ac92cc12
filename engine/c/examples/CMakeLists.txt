# The examples as a project of their own: with -DHEMIOLA_SOURCE=path/to/engine/c, or else from an installed copy.
cmake_minimum_required(VERSION 3.18)
project(crowd C CXX)

if(HEMIOLA_SOURCE)
    add_subdirectory("${HEMIOLA_SOURCE}" hemiola)
else()
    find_package(hemiola REQUIRED)
endif()

add_executable(crowd_c crowd.c)
target_link_libraries(crowd_c PRIVATE hemiola::static)

add_executable(crowd_cpp crowd.cpp)
target_compile_features(crowd_cpp PRIVATE cxx_std_17)
target_link_libraries(crowd_cpp PRIVATE hemiola::shared)
