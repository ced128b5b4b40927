# The tests in either_device/ are part of this program, where they run each fixture's `cpu` variant,
# and of gpu_tests, where they run its `gpu` variant.
file(GLOB shared_sources CONFIGURE_DEPENDS either_device/*_test.cpp)
add_library(trust_either_device OBJECT trials.cpp ${shared_sources})
target_link_libraries(trust_either_device PUBLIC test_support)
target_precompile_headers(trust_either_device REUSE_FROM test_support)

gpuhost_test(trust HAS_OPTIONAL trust_either_device)
target_compile_definitions(trust_tests PRIVATE GPUHOST_SANITIZE=$<BOOL:${GPUHOST_SANITIZE}>)
