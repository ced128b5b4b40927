// The bundled library that serves kernel files. It comes from the host's own build.
#pragma once

#include "gpuhost/abi.h"

namespace gpuhost::plugins {

// Among the shipped plugins, though it is no plugin without a file.
inline constexpr const char* kernel_loader_file = "kernel.loader.so";

}  // namespace gpuhost::plugins

// The plugin that the file at `path` describes; or null, with a line for each mistake in *cause.
extern "C" GPUHOST_EXPORT const gpuhost_plugin* gpuhost_describe_file(const char* path,
                                                                      const char** cause);
