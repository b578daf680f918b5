# The route on systems without apt: `conda env create -f environment.yml`, activate it, then use ./dev as usual.
name: spinet
channels:
  - conda-forge
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake
  - ninja
  - python
  - cli11
  - fast_float
  - fmt
  - howardhinnant_date
  - isa-l
  - libhwy
  - libiconv
  - libpng
  - libutf8proc
  - nlohmann_json
  - openmpi
  - protozero
  - tbb-devel
  - zlib
  - gmock
  - gtest
  - rapidcheck
