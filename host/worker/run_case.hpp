#pragma once

#include "protocol/messages.hpp"
#include "worker/session.hpp"

namespace gpuhost::worker {

// Does one of the tasks that follow Task::open.
protocol::Reply run_case(Session& session, const protocol::Request& request);

}  // namespace gpuhost::worker
