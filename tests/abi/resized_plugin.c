/* A plugin whose structs are not the size that the host's are. With LARGER, they are as a later
 * header might have them. Without, they stop before their optional fields, and what lies beyond
 * struct_size does harm if it is read. */
#include <stdlib.h>

#include <gpuhost/abi.h>

#define GROWN(type)    \
  struct {             \
    type known;        \
    uint64_t later[2]; \
  }
#define JUNK {UINT64_MAX, UINT64_MAX}

#ifdef LARGER
#define NAME "larger"
#define SIZE(type, first_dropped) (sizeof(type) + 2 * sizeof(uint64_t))
#define DROPPED(harmful) 0
#else
#define NAME "smaller"
#define SIZE(type, first_dropped) offsetof(type, first_dropped)
#define DROPPED(harmful) harmful
#endif

static const gpuhost_buffer* y;

static gpuhost_status setup(const gpuhost_host* host, const void* data, void** state) {
  const GROWN(gpuhost_buffer_spec) spec = {{.struct_size = SIZE(gpuhost_buffer_spec, space),
                                            .role = GPUHOST_OUTPUT,
                                            .name = "y",
                                            .count = (uint64_t)host->integer(host, "n"),
                                            .type = GPUHOST_U64,
                                            .space = DROPPED(99),
                                            .fill = DROPPED(99)},
                                           JUNK};
  const GROWN(gpuhost_work)
      work = {{.struct_size = SIZE(gpuhost_work, flops), .bytes = 80, .flops = DROPPED(99)}, JUNK};
  (void)data, (void)state;
  if (!GPUHOST_HAS(host, gpuhost_host, parallel_for)) {
    return host->fail(host, GPUHOST_ERROR, "the host misstates its size");
  }
  host->declare(host, &work.known);
  y = host->lend(host, &spec.known);
  return y ? GPUHOST_OK : GPUHOST_ERROR;
}

static gpuhost_status launch(const gpuhost_host* host, void* state) {
  (void)host, (void)state;
  for (uint64_t i = 0; i < y->count; ++i) ((uint64_t*)y->data)[i] = i + 1;
  return GPUHOST_OK;
}

static gpuhost_status verify(const gpuhost_host* host, void* state) {
  const uint64_t* got = host->view(host, y, GPUHOST_CURRENT);
  (void)state;
  for (uint64_t i = 0; i < y->count; ++i) {
    if (got[i] != i + 1) return host->fail(host, GPUHOST_WRONG, "y does not count up");
  }
  return GPUHOST_OK;
}

#ifndef LARGER
static gpuhost_status never(const gpuhost_host* host, void* state) {
  (void)host, (void)state;
  abort();
}
#endif

const gpuhost_plugin* gpuhost_describe(uint32_t host_abi_version) {
  static const GROWN(gpuhost_param) n = {{.struct_size = SIZE(gpuhost_param, real_default),
                                          .type = GPUHOST_PARAM_INTEGER,
                                          .name = "n",
                                          .help = "",
                                          .integer_default = 10,
                                          .integer_min = 1,
                                          .integer_max = 100,
                                          .choice_count = DROPPED(99)},
                                         JUNK};
  static const GROWN(gpuhost_variant) count = {{.struct_size = SIZE(gpuhost_variant, teardown),
                                                .device = GPUHOST_DEVICE_CPU,
                                                .name = "count",
                                                .summary = "",
                                                .setup = setup,
                                                .launch = launch,
                                                .verify = verify,
                                                .reset = DROPPED(never),
                                                .observe = DROPPED(never),
                                                .flags = DROPPED(GPUHOST_VARIANT_NOT_BUILT)},
                                               JUNK};
  static const gpuhost_param* const params[] = {&n.known};
  static const gpuhost_variant* const variants[] = {&count.known};
  /* Its last field is needed, so this one can only grow. */
  static const GROWN(gpuhost_plugin) plugin = {{.struct_size = sizeof plugin,
                                                .abi_version = GPUHOST_ABI_VERSION,
                                                .name = NAME,
                                                .summary = "",
                                                .variants = variants,
                                                .params = params,
                                                .variant_count = 1,
                                                .param_count = 1},
                                               JUNK};
  (void)host_abi_version;
  return &plugin.known;
}
