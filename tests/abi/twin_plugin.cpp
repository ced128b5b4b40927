// Built several times under different names, each with the same external symbols, as happens when
// one plugin starts as a copy of another.
#include <gpuhost/plugin.hpp>

#ifndef MARK
#define MARK 1
#endif

inline int mark() {
  static const volatile int value = MARK;
  return value;
}

struct Twin {
  gpuhost::Output<int> y;
  explicit Twin(gpuhost::Setup& s) : y(s, "y", 1) { s.metric("mark", mark()); }
  void launch() { y.data()[0] = mark(); }
  void verify(gpuhost::Check& check) {
    check.each(y, [](size_t) { return mark(); });
  }
};

GPUHOST_PLUGIN(MARK == 1 ? "first_twin" : "second_twin", "") {
  plugin.cpu("cpu", "", &Twin::launch);
}
