// chain.cuh as a plugin, for tracer.py.
#include <gpuhost/plugin.hpp>

#include "chain.cuh"

namespace {

struct Timed {
  gpuhost::Output<int> done;
  Chain chain;

  explicit Timed(gpuhost::Setup& setup)
      : done(setup, "done", 1),
        chain(static_cast<int>(setup.integer("kernels")), setup.boolean("graph"), done.data()) {}
  void launch(cudaStream_t stream) const { chain.launch(stream); }
  void verify(gpuhost::Check& check) const {
    check.each(done, [](std::size_t) { return 1; });
  }
};

}  // namespace

GPUHOST_PLUGIN("chain", "small kernels in a row") {
  plugin.integer("kernels", 10, "how many", 1, 1000);
  plugin.boolean("graph", false, "whether they are one graph");
  plugin.gpu("gpu", "on the host's stream", gpuhost::make<Timed>());
}
