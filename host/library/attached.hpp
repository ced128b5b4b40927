#pragma once

#include "worker/session.hpp"

namespace gpuhost::library {

// After gpuhost_attach().
worker::Session& attached_session();

}  // namespace gpuhost::library
