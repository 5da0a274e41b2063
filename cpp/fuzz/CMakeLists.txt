# Put -fsanitize=fuzzer-no-link in CMAKE_CXX_FLAGS too, so that the library reports its coverage.
add_executable(ridgekit_fuzz_formula formula.cpp)
target_link_libraries(ridgekit_fuzz_formula PRIVATE ridgekit)
target_link_options(ridgekit_fuzz_formula PRIVATE -fsanitize=fuzzer)
