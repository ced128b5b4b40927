gpuhost_add_plugin(sum_orders sum_orders.cpp OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
gpuhost_test(peers)
add_dependencies(peers_tests sum_orders)
