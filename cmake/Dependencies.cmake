# Every library comes from the system. A missing one is named with its apt and conda packages.

function(spinet_missing name apt conda)
  message(FATAL_ERROR "${name} was not found. Install it with `apt install ${apt}` or "
                      "`conda install -c conda-forge ${conda}`, or run ./dev build.")
endfunction()

macro(spinet_find_package name apt conda)
  find_package(${name} QUIET)
  if(NOT ${name}_FOUND)
    spinet_missing(${name} ${apt} ${conda})
  endif()
endmacro()

# For a library that ships no CMake package: defines the target `name::name`.
function(spinet_find_library name header apt conda)
  find_path(${name}_INCLUDE_DIR ${header})
  find_library(${name}_LIBRARY ${name})
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    spinet_missing(${name} ${apt} ${conda})
  endif()
  add_library(${name}::${name} UNKNOWN IMPORTED)
  set_target_properties(${name}::${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                                                    INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

# The same for a library that is all headers.
function(spinet_find_headers name header apt conda)
  find_path(${name}_INCLUDE_DIR ${header})
  if(NOT ${name}_INCLUDE_DIR)
    spinet_missing(${name} ${apt} ${conda})
  endif()
  add_library(${name}::${name} INTERFACE IMPORTED)
  set_target_properties(${name}::${name} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

spinet_find_package(CLI11 libcli11-dev cli11)
spinet_find_package(date libhowardhinnant-date-dev howardhinnant_date)
spinet_find_package(FastFloat libfast-float-dev fast_float)
spinet_find_package(fmt libfmt-dev fmt)
spinet_find_package(hwy libhwy-dev libhwy)
spinet_find_package(Iconv libc6-dev libiconv)
spinet_find_package(nlohmann_json nlohmann-json3-dev nlohmann_json)
spinet_find_package(PNG libpng-dev libpng)
spinet_find_package(TBB libtbb-dev tbb-devel)
spinet_find_library(isal isa-l/igzip_lib.h libisal-dev isa-l)
spinet_find_library(utf8proc utf8proc.h libutf8proc-dev libutf8proc)
spinet_find_headers(protozero protozero/pbf_writer.hpp libprotozero-dev protozero)

if(SPINET_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)  # the C++ bindings, which MPI 3 dropped
  find_package(MPI QUIET COMPONENTS CXX)
  if(NOT MPI_CXX_FOUND)
    message(NOTICE "MPI was not found, so spinet will not run under mpirun. For that, `apt install libopenmpi-dev` or "
                   "`conda install -c conda-forge openmpi`.")
  endif()
endif()
