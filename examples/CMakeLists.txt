# One program for each source file. This folder also builds by itself, against an installed spinet.
if(NOT TARGET spinet::spinet)
  cmake_minimum_required(VERSION 3.22)
  project(spinet_examples LANGUAGES CXX)
  find_package(spinet 0.1 REQUIRED)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE spinet::spinet)
endforeach()
