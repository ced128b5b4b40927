// A chain of small dependent kernels, launched one by one or as a graph. chain.cu gives it to
// gpuhost, and untraced.cu times it with no CUPTI.
#pragma once

#include <cuda_runtime.h>

// Only the last touches memory, so that where the output happens to lie has no part in the time.
__global__ void delay(int* done) {
  for (const long long start = clock64(); clock64() - start < 500;) {
  }
  if (done != nullptr) *done = 1;
}

class Chain {
 public:
  Chain(int kernels, bool as_graph, int* done) : kernels_(kernels), done_(done) {
    if (!as_graph) return;
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
    launch(stream);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&graph_, graph);
    cudaGraphDestroy(graph);
    cudaStreamDestroy(stream);
  }
  ~Chain() {
    if (graph_ != nullptr) cudaGraphExecDestroy(graph_);
  }
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;

  void launch(cudaStream_t stream) const {
    if (graph_ != nullptr) {
      cudaGraphLaunch(graph_, stream);
      return;
    }
    for (int i = 1; i <= kernels_; ++i)
      delay<<<1, 32, 0, stream>>>(i == kernels_ ? done_ : nullptr);
  }

 private:
  int kernels_;
  int* done_;
  cudaGraphExec_t graph_ = nullptr;
};
