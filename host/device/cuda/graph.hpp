#pragma once

#include "device/cuda/context.hpp"
#include "device/device.hpp"

namespace gpuhost::device {

class CudaGraph : public Graph {
 public:
  explicit CudaGraph(const Context& context) : context_(context) {}

  void begin_capture() override {
    require(context_.cu.cuStreamBeginCapture(context_.stream, CU_STREAM_CAPTURE_MODE_RELAXED));
  }

  std::string end_capture() override {
    const Driver& cu = context_.cu;
    CUgraph graph = nullptr;
    CUgraphExec executable = nullptr;
    CUresult result = cu.cuStreamEndCapture(context_.stream, &graph);
    if (result == CUDA_SUCCESS) {
      result = cu.cuGraphInstantiateWithFlags(&executable, graph, 0);
      cu.cuGraphDestroy(graph);
    }
    if (result != CUDA_SUCCESS) return explain(result);
    executable_ = {executable, cu.cuGraphExecDestroy};
    return {};
  }

  void launch() override { require(context_.cu.cuGraphLaunch(executable_.get(), context_.stream)); }

 private:
  const Context& context_;
  std::shared_ptr<CUgraphExec_st> executable_;
};

}  // namespace gpuhost::device
