include_directories(.)
add_library(synthetic STATIC support/builder.c support/encoder.c support/reference.c)
target_link_libraries(synthetic PUBLIC gguf_census)

if(GC_FUZZERS)
  add_executable(make-seeds fuzz/make_seeds.c)
  target_link_libraries(make-seeds PRIVATE synthetic)
  function(add_fuzzer name first_byte)
    add_executable(fuzz-${name} fuzz/fuzz_model.c)
    target_compile_definitions(fuzz-${name} PRIVATE FUZZED_START=${first_byte})
    target_link_libraries(fuzz-${name} PRIVATE gguf_census -fsanitize=fuzzer)
  endfunction()
  add_fuzzer(gguf 'G')
  add_fuzzer(snapshot '{')
endif()

if(NOT GC_TESTS)
  return()
endif()
find_library(CMOCKA_LIBRARY cmocka REQUIRED)
find_path(CMOCKA_INCLUDE cmocka.h REQUIRED)

# Tests call programs by name, through scripts that add the emulator if there is one.
function(add_launcher target)
  string(REPLACE ";" " " emulator "${CMAKE_CROSSCOMPILING_EMULATOR}")
  file(GENERATE OUTPUT "bin/${target}" CONTENT "#!/bin/sh\nexec ${emulator} '$<TARGET_FILE:${target}>' \"$@\"\n"
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE WORLD_READ WORLD_EXECUTE)
endfunction()
add_launcher(gguf-census)

add_executable(count_zeros EXCLUDE_FROM_ALL system/count_zeros.c) # for the linter; install.sh builds it

add_library(harness OBJECT support/harness.c)
target_include_directories(harness SYSTEM PUBLIC ${CMOCKA_INCLUDE})
target_link_libraries(harness PUBLIC synthetic ${CMOCKA_LIBRARY})
target_compile_definitions(harness PUBLIC SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
  PROGRAM_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/bin" $<$<BOOL:${CMAKE_CROSSCOMPILING_EMULATOR}>:GC_EMULATED>)

set(subjects reference decoding container type_ids census output snapshot diff check simulate zoo limits docs)
if(NOT APPLE) # whose linker has no --wrap
  add_executable(faulty-census support/faults.c)
  target_link_libraries(faulty-census PRIVATE program declarations)
  target_link_options(faulty-census PRIVATE
    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=read,--wrap=pread,--wrap=mmap,--wrap=getrusage,--wrap=fsync)
  add_launcher(faulty-census)
  list(APPEND subjects faults)
endif()
set(GC_TEST_SUBJECTS "" CACHE STRING "Which of the test programs to build; by default all")
if(GC_TEST_SUBJECTS)
  set(subjects ${GC_TEST_SUBJECTS})
endif()
foreach(subject ${subjects})
  add_executable(test_${subject} test_${subject}.c)
  target_link_libraries(test_${subject} PRIVATE harness)
  add_test(NAME ${subject} COMMAND test_${subject})
endforeach()
