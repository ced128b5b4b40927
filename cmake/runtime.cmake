# Each file that is installed brings its own C++ runtime. So a package asks for a version of glibc
# alone, which a wheel's tag can state, and it loads in a Python that has an older libstdc++.
# The files meet in C, so a user's plugin may still use the system's libstdc++.
target_link_options(libgpuhost PRIVATE -static-libstdc++)
if(GPUHOST_SANITIZE)
  return()  # ASan sees a throw only in the shared library.
endif()
get_property(bundled_plugins GLOBAL PROPERTY GPUHOST_BUNDLED_PLUGINS)
foreach(target gpuhost ${bundled_plugins})
  target_link_options(${target} PRIVATE -static-libstdc++)
endforeach()

# An exception that escapes a user's plugin is stopped by the host's runtime, but printed by the
# plugin's. For the crash report to have its text, the two share the thread's list of caught
# exceptions, whose layout the Itanium C++ ABI fixes. They share the unwinder too, in libgcc_s.
target_link_options(gpuhost PRIVATE LINKER:--export-dynamic-symbol=__cxa_get_globals
                                    LINKER:--export-dynamic-symbol=__cxa_get_globals_fast)
