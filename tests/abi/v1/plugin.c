/* A plugin for version 1 of the ABI that calls each of its services. Every later host must run it,
 * so it never changes, and nor does the header beside it. */
#include <string.h>

#include "gpuhost/abi.h"

static const gpuhost_buffer *x, *y;
static int32_t addend;
static int resets, launches;

static gpuhost_status setup(const gpuhost_host* host, const void* data, void** state) {
  gpuhost_buffer_spec spec = {sizeof spec, GPUHOST_INPUT, "x", 0, GPUHOST_I32, 0, 0, 0, 0, 0, NULL};
  gpuhost_work work = {sizeof work, 0, 0, 0, 0, 0, 0};
  if (strcmp(host->text(host, "mode"), "skip") == 0) {
    return host->fail(host, GPUHOST_SKIP, "asked to skip");
  }
  if (host->real(host, "scale") != 0.5 || host->device->kind != GPUHOST_DEVICE_CPU) {
    return host->fail(host, GPUHOST_ERROR, "the host's structs have moved");
  }
  spec.count = (uint64_t)host->integer(host, "n");
  x = host->lend(host, &spec);
  spec.role = GPUHOST_OUTPUT;
  spec.name = "y";
  y = host->lend(host, &spec);
  work.items = spec.count;
  host->declare(host, &work);
  addend = *(const int32_t*)data;
  resets = launches = 0;
  *state = &addend;
  return x && y ? GPUHOST_OK : GPUHOST_ERROR;
}

static gpuhost_status reset(const gpuhost_host* host, void* state) {
  (void)host, (void)state;
  ++resets;
  return GPUHOST_OK;
}

static void add(void* state, uint64_t i) {
  ((int32_t*)y->data)[i] = ((const int32_t*)x->data)[i] + *(const int32_t*)state;
}

static gpuhost_status launch(const gpuhost_host* host, void* state) {
  if (++launches > resets) return host->fail(host, GPUHOST_ERROR, "a launch came with no reset");
  host->parallel_for(host, x->count, add, state);
  return GPUHOST_OK;
}

static gpuhost_status verify(const gpuhost_host* host, void* state) {
  const int32_t one = 1;
  uint64_t bytes = 0;
  host->remember(host, "addend", &one, sizeof one);
  const int32_t* recalled = host->recall(host, "addend", &bytes);
  const int32_t* got = host->view(host, y, GPUHOST_CURRENT);
  (void)state;
  if (!got || !recalled || bytes != sizeof one) return GPUHOST_ERROR;
  for (uint64_t i = 0; i < y->count; ++i) {
    int32_t in = 0;
    if (host->copy(host, x, GPUHOST_ORIGINAL, i, 1, &in) != GPUHOST_OK) return GPUHOST_ERROR;
    if (got[i] != in + *recalled) return host->fail(host, GPUHOST_WRONG, "y is not x + 1");
  }
  return GPUHOST_OK;
}

static gpuhost_status observe(const gpuhost_host* host, void* state) {
  (void)state;
  host->metric(host, "answer", 42, "", GPUHOST_METRIC_PLAIN);
  return GPUHOST_OK;
}

const gpuhost_plugin* gpuhost_describe(uint32_t host_abi_version) {
  static const int32_t one = 1, two = 2;
  static const char* const modes[] = {"run", "skip"};
  static const gpuhost_param n = {
      sizeof n, GPUHOST_PARAM_INTEGER, "n", "", 100, 1, 1000, 0, 0, 0, NULL, NULL,
      0,        GPUHOST_PARAM_SIZE};
  static const gpuhost_param scale = {
      sizeof scale, GPUHOST_PARAM_REAL, "scale", "", 0, 0, 0, 0.5, 0, 1, NULL, NULL, 0, 0};
  static const gpuhost_param mode = {
      sizeof mode, GPUHOST_PARAM_TEXT, "mode", "", 0, 0, 0, 0, 0, 0, "run", modes, 2, 0};
  static const gpuhost_variant right = {sizeof right,
                                        GPUHOST_DEVICE_CPU,
                                        "right",
                                        "",
                                        &one,
                                        setup,
                                        launch,
                                        verify,
                                        NULL,
                                        reset,
                                        observe,
                                        0,
                                        0};
  static const gpuhost_variant wrong = {
      sizeof wrong, GPUHOST_DEVICE_CPU,     "wrong", "", &two, setup, launch, verify, NULL, reset,
      observe,      GPUHOST_VARIANT_FAULTY, 0};
  static const gpuhost_param* const params[] = {&n, &scale, &mode};
  static const gpuhost_variant* const variants[] = {&right, &wrong};
  static const gpuhost_plugin plugin = {
      sizeof plugin, 1, "version_one", "y = x + 1", "1.0", variants, params, 2, 3};
  (void)host_abi_version;
  return &plugin;
}
