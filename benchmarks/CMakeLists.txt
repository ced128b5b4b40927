add_executable(search search.cpp)
target_compile_features(search PRIVATE cxx_std_20)
target_link_libraries(search PRIVATE gpuhost_tuning)
