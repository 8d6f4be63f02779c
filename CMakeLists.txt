cmake_minimum_required(VERSION 3.20)

file(STRINGS include/gguf_census/gguf_census.h version_line REGEX "define GC_VERSION")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(gguf-census VERSION ${version} LANGUAGES C
        DESCRIPTION "Counts the negative, zero and positive weights of GGUF models")

option(GC_TESTS "Build the tests, which need cmocka" OFF)
option(GC_WERROR "Treat warnings in the source as errors" OFF)
option(GC_STATIC "Link the program statically" OFF)
option(GC_FUZZERS "Build the fuzzers, which need clang" OFF)
set(GC_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
find_package(Threads REQUIRED)

# Without contraction every compiler and instruction set rounds alike, which snapshots rely on.
add_compile_options(-ffp-contract=off)
add_compile_definitions(_GNU_SOURCE _DARWIN_C_SOURCE)
include_directories(include src)
set(kernel_optimisation -O3)
if(GC_SANITIZE)
  set(kernel_optimisation -O1)
  add_compile_options(-fsanitize=${GC_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g)
  add_link_options(-fsanitize=${GC_SANITIZE})
  add_compile_definitions(GC_SANITIZED)
endif()
if(GC_FUZZERS)
  add_compile_options(-fsanitize=fuzzer-no-link)
  list(APPEND kernel_optimisation -fno-sanitize-coverage=trace-cmp)
endif()
set(warnings -Wall -Wextra -Wconversion -Wshadow -Wno-missing-field-initializers $<$<BOOL:${GC_WERROR}>:-Werror>)

add_library(gguf_census STATIC
  src/base/arena.c src/base/base.c src/base/pool.c src/base/text.c
  src/kernels/dispatch.c
  src/decode/codebooks.c src/decode/measures.c src/decode/span.c src/decode/types.c
  src/input/header.c src/input/json.c src/input/labels.c src/input/model.c src/input/resolve.c src/input/selection.c
  src/input/shards.c src/input/snapshot_reader.c src/input/sniff.c src/input/source.c
  src/census/census.c src/census/engine.c src/census/fingerprint.c src/census/grouping.c src/census/plan.c
  src/census/rows.c src/census/scan.c src/census/window.c
  src/analysis/check.c src/analysis/diff.c src/analysis/diff_verdict.c src/analysis/diff_weights.c
  src/analysis/inspection.c src/analysis/rounding.c src/analysis/simulate.c src/analysis/snapshot.c
  src/zoo/stores.c src/zoo/walk.c src/zoo/zoo.c)
target_compile_options(gguf_census PRIVATE ${warnings})
target_link_libraries(gguf_census PUBLIC Threads::Threads m)

# One copy of the kernels. They are always optimised: unspecialised, they would be of no use even in a debugger.
function(add_kernels isa)
  add_library(kernels_${isa} OBJECT src/kernels/kernels.c)
  target_compile_definitions(kernels_${isa} PRIVATE GC_ISA_HEADER="kernels/isa/${isa}.h" GC_KERNELS=gc_kernels_${isa})
  target_compile_options(kernels_${isa} PRIVATE ${warnings} ${kernel_optimisation} ${ARGN})
  target_sources(gguf_census PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
endfunction()

add_kernels(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set(avx2_flags -mavx2 -mbmi -mbmi2 -mf16c -mfma -mpopcnt)
  add_kernels(avx2 ${avx2_flags})
  add_kernels(avx512 ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi -mavx512vbmi2
              -mavx512vpopcntdq -mprefer-vector-width=512)
  target_compile_definitions(gguf_census PRIVATE GC_HAS_X86_KERNELS)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  add_kernels(neon)
  target_compile_definitions(gguf_census PRIVATE GC_HAS_NEON_KERNELS)
endif()

add_library(declarations OBJECT src/cli/commands.c src/cli/options.c)
add_library(program OBJECT
  src/report/cells.c src/report/csv.c src/report/document.c src/report/html.c src/report/json.c src/report/markdown.c
  src/report/terminal.c
  src/cli/help.c src/cli/main.c src/cli/output.c src/cli/parse.c src/cli/parts.c src/cli/run_census.c
  src/cli/run_check.c src/cli/run_diff.c src/cli/run_simulate.c src/cli/run_snapshot.c src/cli/run_types.c
  src/cli/run_zoo.c)
add_executable(gguf-census)
add_executable(make-manual src/cli/make_manual.c)
foreach(target declarations program make-manual)
  target_compile_options(${target} PRIVATE ${warnings})
  target_link_libraries(${target} PUBLIC gguf_census)
endforeach()
target_link_libraries(gguf-census PRIVATE program declarations)
target_link_libraries(make-manual PRIVATE declarations)
target_link_options(gguf-census PRIVATE $<$<BOOL:${GC_STATIC}>:-static>)

# The benchmark's peer gets every advantage, so it is compiled for this very processor.
add_executable(baselines EXCLUDE_FROM_ALL scripts/benchmark/baselines.c)
target_compile_options(baselines PRIVATE ${warnings} -O3 -march=native)
target_link_libraries(baselines PRIVATE gguf_census ${CMAKE_DL_LIBS})

if(GC_TESTS OR GC_FUZZERS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(scripts/install.cmake)
