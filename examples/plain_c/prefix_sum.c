/* A plugin in C99, on the ABI alone: running totals, on the CPU. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <gpuhost/abi.h>

typedef struct {
  const gpuhost_buffer *x, *y;
} Case;

static const gpuhost_buffer* borrow(const gpuhost_host* host, uint32_t role, const char* name) {
  const gpuhost_buffer_spec spec = {.struct_size = sizeof spec,
                                    .role = role,
                                    .name = name,
                                    .count = (uint64_t)host->integer(host, "n"),
                                    .type = GPUHOST_I64};
  return host->lend(host, &spec);
}

static gpuhost_status setup(const gpuhost_host* host, const void* data, void** state) {
  const Case made = {borrow(host, GPUHOST_INPUT, "x"), borrow(host, GPUHOST_OUTPUT, "y")};
  (void)data;
  if (!made.x || !made.y) return GPUHOST_ERROR; /* the host knows why */

  const gpuhost_work work = {.struct_size = sizeof work, .bytes = 16 * made.x->count};
  host->declare(host, &work);
  *state = malloc(sizeof made);
  if (!*state) return host->fail(host, GPUHOST_ERROR, "out of memory");
  *(Case*)*state = made;
  return GPUHOST_OK;
}

static gpuhost_status launch(const gpuhost_host* host, void* state) {
  const Case* self = state;
  const int64_t* x = self->x->data;
  int64_t* y = self->y->data;
  int64_t total = 0;
  (void)host;
  for (uint64_t i = 0, n = self->x->count; i < n; ++i) y[i] = total += x[i];
  return GPUHOST_OK;
}

/* Takes differences, so as not to repeat the code that it checks. */
static gpuhost_status verify(const gpuhost_host* host, void* state) {
  const Case* self = state;
  const uint64_t* x = host->view(host, self->x, GPUHOST_CURRENT);
  const uint64_t* y = host->view(host, self->y, GPUHOST_CURRENT);
  if (!x || !y) return GPUHOST_ERROR;
  for (uint64_t i = 0; i < self->y->count; ++i) {
    const uint64_t expected = (i == 0 ? 0 : y[i - 1]) + x[i];
    if (y[i] != expected) {
      char reason[100];
      snprintf(reason, sizeof reason, "y[%" PRIu64 "]: got %" PRId64 ", expected %" PRId64, i,
               (int64_t)y[i], (int64_t)expected);
      return host->fail(host, GPUHOST_WRONG, reason);
    }
  }
  return GPUHOST_OK;
}

static void teardown(const gpuhost_host* host, void* state) {
  (void)host;
  free(state);
}

const gpuhost_plugin* gpuhost_describe(uint32_t host_abi_version) {
  static const gpuhost_param n = {.struct_size = sizeof n,
                                  .type = GPUHOST_PARAM_INTEGER,
                                  .name = "n",
                                  .help = "elements",
                                  .integer_default = 1 << 16,
                                  .integer_min = 1,
                                  .integer_max = INT64_MAX,
                                  .flags = GPUHOST_PARAM_SIZE};
  static const gpuhost_variant serial = {.struct_size = sizeof serial,
                                         .device = GPUHOST_DEVICE_CPU,
                                         .name = "cpu",
                                         .summary = "one core",
                                         .setup = setup,
                                         .launch = launch,
                                         .verify = verify,
                                         .teardown = teardown};
  static const gpuhost_param* const params[] = {&n};
  static const gpuhost_variant* const variants[] = {&serial};
  static const gpuhost_plugin plugin = {.struct_size = sizeof plugin,
                                        .abi_version = GPUHOST_ABI_VERSION,
                                        .name = "prefix_sum",
                                        .summary = "Running totals, in plain C",
                                        .variants = variants,
                                        .variant_count = 1,
                                        .params = params,
                                        .param_count = 1};
  (void)host_abi_version;
  return &plugin;
}
