/* The gpuhost plugin interface: plain C, valid as C99 and C++11. A plugin shares nothing else with
 * the host, so its compiler, standard library and CUDA runtime need not match the host's. No
 * exception and no ownership crosses it: each side frees what it made, and the host copies any text
 * that it keeps. All text is UTF-8.
 *
 * Loading. A plugin exports one function, gpuhost_describe. It is loaded in a worker process, with
 * every symbol bound at once, and is never unloaded. Link it as gpuhost_add_plugin does: with
 * hidden visibility and exports.map, or two plugins with a struct of one name would share its
 * statics; with -z defs, so that a missing symbol fails the build; and with the static CUDA
 * runtime, so that it loads where there is no toolkit or driver.
 *
 * A case is one variant with one set of parameters. Its callbacks run on one thread, in this order.
 * Those in brackets are optional.
 *
 *   When           Callback       Services that it may call
 *   once           [compile]
 *                  setup          lend, declare, view, copy, metric
 *                  [draw]         store
 *                  verify         as below; it must return GPUHOST_WRONG, since nothing has run
 *   each launch    [reset]        view, copy
 *                  [draw]         store
 *                  launch
 *                  [collect]      store, poison
 *                  verify         view, copy, recall, remember, metric, store, jitter, and those
 *                                 from `reference` to `expected`; not called if it has already
 *                                 accepted the same outputs for the same inputs
 *                  [observe]      view, copy, metric
 *   once           [teardown]     not called if setup failed
 *
 * Any callback may read parameters, and call fail, wrong, parallel_for, uses and reads.
 *
 * After sampling, the host may call teardown and setup again, and make a few more launches. On a
 * GPU, to find the time per call, it also calls a launch that has no reset several times in a row,
 * with no other callback and no wait between them.
 *
 * Growth.
 * 1. A host runs plugins of its own GPUHOST_ABI_VERSION and of every earlier one, and refuses a
 *    later one. Only a change that an older host could not safely ignore raises the version.
 * 2. Every struct starts with its own size. Fields are only appended, and constants only added.
 * 3. A reader takes a field beyond struct_size as zero, and ignores fields that it does not know.
 *    So zero, in a new field, must mean what happened before the field existed.
 * 4. Lists are arrays of pointers, so that their elements can grow.
 * 5. A plugin that should run on older hosts too asks before it uses a member of gpuhost_host that
 *    comes after parallel_for:
 *
 *      if (GPUHOST_HAS(host, gpuhost_host, tolerance_used)) host->tolerance_used(host, share);
 */
#ifndef GPUHOST_ABI_H
#define GPUHOST_ABI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GPUHOST_ABI_VERSION 1

#define GPUHOST_EXPORT __attribute__((visibility("default")))

/* Whether the struct at `pointer`, which the other side made, is long enough to hold `field`. */
#define GPUHOST_HAS(pointer, type, field) \
  ((pointer)->struct_size >= offsetof(type, field) + sizeof((pointer)->field))

/* What a callback returns. Give the reason for any but GPUHOST_OK through gpuhost_host.fail. */
typedef int32_t gpuhost_status;
enum {
  GPUHOST_OK = 0,
  GPUHOST_WRONG = 1, /* from verify or collect: the result is not right */
  GPUHOST_SKIP = 2,  /* from setup or a first launch: the case makes no sense; see reset and draw */
  GPUHOST_ERROR = 3, /* from any: the callback could not do its work */
  /* Errors too, which `gpuhost tune` records with the causes "compiler" and "resources". */
  GPUHOST_NOT_COMPILED = 4,
  GPUHOST_TOO_MUCH = 5 /* more threads, registers or shared memory than the device has */
};

enum { GPUHOST_DEVICE_CPU = 1, GPUHOST_DEVICE_CUDA = 2 };

/* The device that the case runs on. Its CUDA primary context is current in every callback. */
typedef struct gpuhost_device {
  uint32_t struct_size;
  uint32_t kind;               /* GPUHOST_DEVICE_* */
  int32_t ordinal;             /* for cudaSetDevice on the plugin's own threads; -1 on the CPU */
  uint32_t compute_capability; /* 90 for 9.0; 0 on the CPU */
  const char* name;
  uint64_t memory_bytes;
  uint64_t l2_bytes;               /* the last-level cache */
  uint64_t shared_bytes_per_block; /* the most that a kernel can opt in to */
  uint32_t multiprocessors;        /* on the CPU, the threads of parallel_for */
  uint32_t threads_per_multiprocessor;
  uint32_t clock_khz;    /* the highest clock of a multiprocessor; 0 if unknown */
  uint32_t host_threads; /* the threads of parallel_for */
} gpuhost_device;

/* ---- Buffers that the host lends ---- */

enum {
  GPUHOST_I8 = 1,
  GPUHOST_U8 = 2,
  GPUHOST_I16 = 3,
  GPUHOST_U16 = 4,
  GPUHOST_I32 = 5,
  GPUHOST_U32 = 6,
  GPUHOST_I64 = 7,
  GPUHOST_U64 = 8,
  GPUHOST_F16 = 9,
  GPUHOST_BF16 = 10,
  GPUHOST_F32 = 11,
  GPUHOST_F64 = 12,
  GPUHOST_E4M3 = 13, /* 8 bits; it has no infinity, and its largest value is 448 */
  GPUHOST_E5M2 = 14,
  GPUHOST_BOOL = 15, /* a byte that is 0 or 1 */
  GPUHOST_TF32 = 16  /* for gpuhost_work.flop_type alone: no buffer holds it */
};

/* To poison a buffer is to fill it with values that show an element which the launch did not write.
 * To digest it is to hash it, so that only new contents need to be verified. */
enum {
  GPUHOST_INPUT = 1,   /* holds what it held when setup returned, or a new draw; proved unchanged */
  GPUHOST_OUTPUT = 2,  /* poisoned before each launch, digested after it */
  GPUHOST_IN_OUT = 3,  /* restored before each launch, digested after it */
  GPUHOST_SCRATCH = 4, /* zeroed once, then left to the plugin */
  GPUHOST_MEASUREMENT = 5 /* poisoned before each launch, never digested: for clock readings */
};

/* On the CPU device all three are ordinary memory. */
enum { GPUHOST_SPACE_DEVICE = 0, GPUHOST_SPACE_PINNED = 1, GPUHOST_SPACE_PAGEABLE = 2 };

/* How an input or in-out starts. A "draw" is one set of random values for all of a case's inputs.
 * A random fill depends only on the run's seed, the buffer's name, the draw and the index, so
 * variants and devices see the same values. */
enum {
  GPUHOST_FILL_DEFAULT = 0,  /* floats in [-1, 1]; non-zero integers within 100 of 0; any bool */
  GPUHOST_FILL_UNIFORM = 1,  /* random reals from a to b */
  GPUHOST_FILL_INTEGERS = 2, /* random whole numbers from a to b, both included */
  GPUHOST_FILL_NONZERO = 3,  /* the same, without 0 */
  GPUHOST_FILL_RAMP = 4,     /* a + b * index; integer types wrap */
  GPUHOST_FILL_BITS = 5,     /* random bits: the whole range of an integer type */
  GPUHOST_FILL_DATA = 6,     /* a copy of `data` */
  GPUHOST_FILL_NORMAL = 7,   /* random reals with mean a and standard deviation b */
  GPUHOST_FILL_FILE = 8,     /* read from `path`, whose shape stands if count and rank are 0 */
  GPUHOST_FILL_DRAWN = 9     /* stored by the variant's own `draw` */
};

enum {
  GPUHOST_BUFFER_SPARSE = 1,     /* an output of which only part is meant to be written */
  GPUHOST_BUFFER_NON_FINITE = 2, /* NaN and infinity can be right answers */
  GPUHOST_BUFFER_FIXED = 4,      /* an input or in-out that is never drawn again, such as weights */
  GPUHOST_BUFFER_ANY_VALUE = 8,  /* one for which values outside its fill must give right answers */
  GPUHOST_BUFFER_CLOBBERED = 16 /* an in-out that is no result: a launch may leave anything in it */
};

enum { GPUHOST_MAX_RANK = 8 };

typedef struct gpuhost_buffer_spec {
  uint32_t struct_size;
  uint32_t role;    /* GPUHOST_INPUT, ... */
  const char* name; /* unique in the case */
  uint64_t count;   /* elements */
  uint32_t type;    /* GPUHOST_I8, ... */
  uint32_t space;   /* GPUHOST_SPACE_* */
  uint32_t flags;   /* GPUHOST_BUFFER_* */
  uint32_t fill;    /* GPUHOST_FILL_* */
  double a, b;
  const void* data; /* `count` elements of host memory, read during the call alone */

  const uint64_t* shape; /* `rank` extents, the last varying fastest, whose product is `count` */
  uint32_t rank;         /* at most GPUHOST_MAX_RANK; 0 for no shape */
  uint32_t reserved;     /* 0 */
  const char* path;      /* of a .npy or .safetensors file */
  const char* tensor;    /* in the latter; NULL for the buffer's name, or the file's only one */
  uint64_t misalignment; /* bytes from a multiple of 256 to its start: whole elements, under 256 */
} gpuhost_buffer_spec;

/* Made by the host; valid until teardown returns. */
typedef struct gpuhost_buffer {
  uint32_t struct_size;
  uint32_t type;
  const char* name;
  uint64_t count;
  void* data; /* in the buffer's space, aligned to 256 bytes but for any misalignment */

  const uint64_t* shape;
  uint32_t rank; /* 0 if it was given no shape */
  uint32_t reserved;
} gpuhost_buffer;

enum {
  GPUHOST_CURRENT = 0, /* as the last launch left it */
  GPUHOST_ORIGINAL = 1 /* an input or in-out as the last launch found it */
};

enum { GPUHOST_ARRAY_ON_HOST = 1 /* it is in host memory, and not in the device's */ };

/* Memory of the plugin's own, with the type and the number of elements of some buffer. */
typedef struct gpuhost_array {
  uint32_t struct_size;
  uint32_t flags; /* GPUHOST_ARRAY_* */
  void* data;     /* its first element */
  /* In elements, for each axis of the buffer's shape; NULL if it is laid out as the buffer is. */
  const int64_t* strides;
} gpuhost_array;

/* ---- What a case declares and reports ---- */

enum {
  /* Some results are in memory that the plugin allocated, so the host cannot digest them. The case
   * is verified on its first and last launch, and labelled so. Implied if no output is lent. */
  GPUHOST_WORK_OWN_OUTPUTS = 1
};

/* The useful work of one launch. Zero means not declared. */
typedef struct gpuhost_work {
  uint32_t struct_size;
  uint32_t flags; /* GPUHOST_WORK_* */
  uint64_t bytes; /* read from and written to the device's memory */
  uint64_t flops;
  uint64_t items;
  /* What is multiplied, which decides the peak: F32 or F64 for plain arithmetic; F16, BF16, TF32,
   * E4M3, E5M2, I8 or U8 for tensor cores. With 0, a largest input of one of the latter decides. */
  uint32_t flop_type;
  uint32_t reserved; /* 0 */
} gpuhost_work;

enum {
  GPUHOST_METRIC_PLAIN = 0,     /* recorded as given */
  GPUHOST_METRIC_PER_SECOND = 1 /* an amount for each launch, recorded over the median time */
};

/* ---- Comparing on the device ----
 *
 * The "truth" is the best answer that the plugin can compute, preferably in double. A "yardstick"
 * is the same computation in the result's own type, whose error shows what a good result may have.
 * The host lends the memory for both, and verify fills what is new:
 *
 *   int32_t is_new = 0;
 *   const gpuhost_buffer* truth = host->reference(host, y, "plain", GPUHOST_F64, &is_new);
 *   if (truth == NULL) return GPUHOST_ERROR;
 *   if (is_new) compute(x->data, truth->data);
 *   const gpuhost_comparison comparison = {sizeof comparison, 0, y, truth};
 *   return host->compare(host, &comparison, NULL);
 *
 * An element whose terms cancelled is small, yet carries their rounding error. To measure that, the
 * host may need the truth for "jittered" inputs, whose floats are each moved by a few ulps:
 * 1. `compare` cannot yet tell, and returns GPUHOST_OK.
 * 2. The host jitters the input buffers, and calls verify with GPUHOST_WANTS_RUN. `reference` now
 *    lends a new truth to fill, and `compare` takes it. This repeats as often as the host needs.
 * 3. The host restores the inputs, and calls verify once more. Now `compare` gives the verdict.
 * The code above needs no change for this. */

enum {
  GPUHOST_COMPARE_STATED = 1, /* ulps, relative and absolute apply, and not `multiple` */
  /* Use the yardstick even if it is so far from the truth that the case would be an error. */
  GPUHOST_COMPARE_ANY_YARDSTICK = 2
};

typedef struct gpuhost_comparison {
  uint32_t struct_size;
  uint32_t flags;                  /* GPUHOST_COMPARE_* */
  const gpuhost_buffer* result;    /* an output or in-out */
  const gpuhost_buffer* truth;     /* a reference for it */
  const gpuhost_buffer* yardstick; /* another reference, or NULL */
  double multiple;                 /* of the yardstick's error that is allowed; 0 for the default */
  double ulps, relative, absolute; /* these add up, on top of rounding to the result's type */

  /* The narrowest type that the reference may round to on the way, such as GPUHOST_TF32; or 0. */
  uint32_t precision;
  /* The length of the longest sum in its matrix products, from which the error of tensor cores is
   * allowed for; or 0. Declared FLOPs take precedence. */
  uint32_t terms;
} gpuhost_comparison;

enum {
  GPUHOST_WANTS_VERDICT = 1,  /* only right or wrong: verify may stop at its first mismatch */
  GPUHOST_WANTS_EXPECTED = 2, /* for --save-wrong: pass the right values to `expected` */
  /* A run of the reference on jittered inputs. The outputs do not belong to these inputs, so verify
   * should fill its truths, pass them to `compare`, and make no other check. */
  GPUHOST_WANTS_RUN = 4,
  /* With GPUHOST_WANTS_RUN, if a comparison's `precision` was TF32: compute the truth with the
   * operands of its matrix products rounded to TF32. */
  GPUHOST_WANTS_TF32 = 8
};

/* ---- The host's services ---- */

typedef struct gpuhost_host gpuhost_host;

/* Valid from setup until teardown returns. Only `view` and `copy` may be called from other threads.
 * When a service fails it returns NULL or a status, and the host already knows why: return
 * GPUHOST_ERROR.
 */
struct gpuhost_host {
  uint32_t struct_size;
  uint32_t abi_version;
  void* host_data; /* the host's own */
  const gpuhost_device* device;
  const char* variant; /* the name of the variant being run */
  uint64_t seed;
  void* stream; /* the cudaStream_t that launch must use; NULL on the CPU */

  /* Records `reason` (copied) and returns `status`, for `return host->fail(host, ...)`. An empty
   * one leaves the last in place. One for GPUHOST_WRONG may end with "; " and how much is wrong;
   * the launch is named before that. */
  gpuhost_status (*fail)(const gpuhost_host* host, gpuhost_status status, const char* reason);

  /* The value of a parameter, or of one of the variant's tunables. Booleans read as integers,
   * choices as text. A name or type that the descriptor does not declare makes the case an error.
   */
  int64_t (*integer)(const gpuhost_host* host, const char* name);
  double (*real)(const gpuhost_host* host, const char* name);
  const char* (*text)(const gpuhost_host* host, const char* name);

  /* In setup: lends a filled buffer, which setup may still overwrite. */
  const gpuhost_buffer* (*lend)(const gpuhost_host* host, const gpuhost_buffer_spec* spec);

  /* Not in launch: the whole buffer in host memory, valid until the callback returns. `when` is
   * GPUHOST_CURRENT or GPUHOST_ORIGINAL. */
  const void* (*view)(const gpuhost_host* host, const gpuhost_buffer* buffer, uint32_t when);

  /* Like view, for `count` elements from `first`. Streaming a large input through this is faster
   * than viewing it, since seeded values are computed again instead of being downloaded. */
  gpuhost_status (*copy)(const gpuhost_host* host, const gpuhost_buffer* buffer, uint32_t when,
                         uint64_t first, uint64_t count, void* destination);

  /* In setup. */
  void (*declare)(const gpuhost_host* host, const gpuhost_work* work);

  /* In setup, verify or observe. The record keeps the median of the values given for a name. */
  void (*metric)(const gpuhost_host* host, const char* name, double value, const char* unit,
                 uint32_t kind);

  /* In verify: a store for references, by their key, the parameters and the inputs. A variant is
   * given another's only once its own has had the same bytes. `recall` returns NULL for a key that
   * it does not hold; its result is aligned as malloc's is, and valid until the callback returns.
   * `remember` copies. */
  const void* (*recall)(const gpuhost_host* host, const char* key, uint64_t* bytes);
  void (*remember)(const gpuhost_host* host, const char* key, const void* data, uint64_t bytes);

  /* Calls task(context, i) for each i below `count`, on all cores, and waits for them. */
  void (*parallel_for)(const gpuhost_host* host, uint64_t count,
                       void (*task)(void* context, uint64_t index), void* context);

  /* From here to `expected`: in verify, on its own thread. Their memory is in the space of the
   * buffer given, is no part of the case's footprint, and is valid until verify returns. */

  /* A reference for `result`, with its shape and elements of `type`, kept and shared as those of
   * `remember` are. If it sets *is_new, fill it before verify returns: it starts poisoned, or for
   * an in-out as the launch found that. */
  const gpuhost_buffer* (*reference)(const gpuhost_host* host, const gpuhost_buffer* result,
                                     const char* key, uint32_t type, int32_t* is_new);

  /* A reference that is what another variant writes to its buffer of the same name. */
  const gpuhost_buffer* (*result_of)(const gpuhost_host* host, const gpuhost_buffer* result,
                                     const char* variant);

  /* A copy of an input, or of an in-out as the launch found it, with elements of a float `type`. */
  const void* (*convert)(const gpuhost_host* host, const gpuhost_buffer* input, uint32_t type);

  /* Zeroed memory of the device's. */
  void* (*workspace)(const gpuhost_host* host, uint64_t bytes);

  /* Waits for the device, and compares there: see "Comparing on the device". With GPUHOST_WRONG it
   * has recorded the reason, and sets *reason to it unless that is NULL. */
  gpuhost_status (*compare)(const gpuhost_host* host, const gpuhost_comparison* comparison,
                            const char** reason);

  /* For comparisons of the plugin's own: the share of its tolerance that a right result took; and,
   * with GPUHOST_WANTS_EXPECTED, the values in host memory that a wrong one should have had. */
  void (*tolerance_used)(const gpuhost_host* host, double share);
  void (*expected)(const gpuhost_host* host, const gpuhost_buffer* result, uint32_t type,
                   const void* values);

  uint32_t wants;    /* GPUHOST_WANTS_*, of this call to verify */
  uint32_t reserved; /* 0 */

  /* Not in launch: waits for the device, and copies `array` into a lent buffer or a reference. */
  gpuhost_status (*store)(const gpuhost_host* host, const gpuhost_buffer* buffer,
                          const gpuhost_array* array);

  /* In collect: poisons an array that has been stored in `buffer`, so that an allocator cannot hand
   * the answer to a later launch. One that views a lent buffer is left alone. */
  gpuhost_status (*poison)(const gpuhost_host* host, const gpuhost_buffer* buffer,
                           const gpuhost_array* array);

  /* Records the version of an interpreter or a library that the case runs on. */
  void (*uses)(const gpuhost_host* host, const char* name, const char* version);

  /* With GPUHOST_WANTS_RUN: jitters the plugin's own copy of an input of GPUHOST_FILL_DRAWN, which
   * is `count` floats of `type` with no strides. The host has jittered the other inputs itself. */
  gpuhost_status (*jitter)(const gpuhost_host* host, const gpuhost_array* array, uint32_t type,
                           uint64_t count);

  /* As fail, for GPUHOST_WRONG, which it returns. The host names the launch between `what` is wrong
   * and its `extent`, which may be NULL: "y[7]: got 14, expected 30, on launch 37; 12 of 1900
   * differ". */
  gpuhost_status (*wrong)(const gpuhost_host* host, const char* what, const char* extent);

  /* Names a file of code or data that the case has read. The record holds its hash, and the run
   * stops if it changes. */
  void (*reads)(const gpuhost_host* host, const char* path);
};

/* ---- The descriptor ---- */

enum {
  GPUHOST_PARAM_INTEGER = 1,
  GPUHOST_PARAM_REAL = 2,
  GPUHOST_PARAM_BOOLEAN = 3, /* its default is integer_default */
  GPUHOST_PARAM_TEXT = 4     /* one of `choices`, if there are any */
};

enum {
  GPUHOST_PARAM_SIZE = 1 /* a problem size: `gpuhost check` tries small and odd values of it */
};

/* Names of plugins, variants and parameters are ASCII letters, digits, '_' and '-'. No parameter
 * may be called "cache" or "timer", which a case's id uses. */
typedef struct gpuhost_param {
  uint32_t struct_size;
  uint32_t type; /* GPUHOST_PARAM_INTEGER, ... */
  const char* name;
  const char* help;
  int64_t integer_default, integer_min, integer_max; /* both limits are included */
  double real_default, real_min, real_max;
  const char* text_default;
  const char* const* choices;
  uint32_t choice_count;
  uint32_t flags; /* GPUHOST_PARAM_SIZE */
} gpuhost_param;

enum {
  /* The source has a template parameter of its name, which a macro of that name would spoil. */
  GPUHOST_TUNABLE_TEMPLATE_ARGUMENT = 1
};

/* A value of a variant's own, for `gpuhost tune` to choose. It must not change the problem. */
typedef struct gpuhost_tunable {
  uint32_t struct_size;
  uint32_t type;    /* GPUHOST_PARAM_INTEGER, ... */
  const char* name; /* that of no parameter */
  /* The list for its type, of `count` different values; the first is the default. */
  const int64_t* integers; /* booleans too */
  const double* reals;
  const char* const* texts;
  uint32_t count;
  uint32_t reserved; /* 0 */

  uint32_t flags;      /* GPUHOST_TUNABLE_* */
  uint32_t reserved_2; /* 0 */
} gpuhost_tunable;

enum {
  GPUHOST_VARIANT_FAULTY = 1, /* wrong on purpose: runs only when a scenario names it */
  /* Declared, but compiled out: needs no callbacks, and is skipped. */
  GPUHOST_VARIANT_NOT_BUILT = 2,
  /* The default: random fills are drawn again before each launch, after reset, so nothing may be
   * kept that was derived from them. Exempt are GPUHOST_BUFFER_FIXED, and buffers that setup wrote
   * over. */
  GPUHOST_VARIANT_FRESH_INPUTS = 4,
  GPUHOST_VARIANT_FIXED_INPUTS = 8, /* they keep the values that setup saw */
  /* Its references come from no variant's code, so all with this flag share them at once. */
  GPUHOST_VARIANT_COMMON_REFERENCE = 16
};

enum { GPUHOST_DRAW_SIGNED = 1 /* give negative values to inputs that usually have none */ };

typedef struct gpuhost_variant {
  uint32_t struct_size;
  uint32_t device; /* GPUHOST_DEVICE_* */
  const char* name;
  const char* summary;
  const void* data; /* passed to setup */

  /* Reads the parameters, borrows buffers and stores the case's state. If it fails, nothing else is
   * called, so it frees what it made. */
  gpuhost_status (*setup)(const gpuhost_host* host, const void* data, void** state);

  /* The timed work. On a GPU it enqueues on host->stream and returns without waiting, reporting any
   * cudaGetLastError, which only the plugin's own copy of the runtime can see. */
  gpuhost_status (*launch)(const gpuhost_host* host, void* state);

  /* Returns GPUHOST_WRONG unless the outputs are right. The device is idle. */
  gpuhost_status (*verify)(const gpuhost_host* host, void* state);

  /* Optional. */
  void (*teardown)(const gpuhost_host* host, void* state);

  /* Optional and untimed, before each launch and after the host has poisoned and restored what it
   * lent: restores memory that the plugin owns. It returns GPUHOST_SKIP if this case never needs
   * it, and is then not called again. */
  gpuhost_status (*reset)(const gpuhost_host* host, void* state);

  /* Optional and untimed, after each checked launch: turns measurement buffers into metrics. It
   * may return GPUHOST_SKIP as reset does, which speeds sampling. */
  gpuhost_status (*observe)(const gpuhost_host* host, void* state);

  uint32_t flags;    /* GPUHOST_VARIANT_* */
  uint32_t reserved; /* 0 */

  /* The next two serve a plugin whose library makes its own arrays, as Python's do. A variant with
   * `draw` is not run by the graph timer, and cannot be another's `result_of`. */

  /* Optional and untimed, after setup and after reset: makes the inputs that were lent with
   * GPUHOST_FILL_DRAWN, and hands each to `store`. The same number must give the same values, and
   * the inputs count as fresh only if draws 0 and 1 differ. `flags` are GPUHOST_DRAW_*; ignore any
   * other bit. It returns GPUHOST_SKIP if the problem has no such draw. */
  gpuhost_status (*draw)(const gpuhost_host* host, void* state, uint64_t number, uint32_t flags);

  /* Optional and untimed, as soon as a launch has ended: hands each array that the launch allocated
   * to `store`, which copies it into the output that was lent for it, and then to `poison`. */
  gpuhost_status (*collect)(const gpuhost_host* host, void* state);

  const gpuhost_tunable* const* tunables;
  /* Expressions of the tunables and the parameters. A case for which one is 0 is not set up. */
  const char* const* rules;
  uint32_t tunable_count;
  uint32_t rule_count;

  /* Optional, before setup: compiles the case's code into a cache on disk. A search also calls it
   * ahead, in other processes, which have no CUDA context: use only host->device, fail and the
   * values. Cases that set *code to the same non-zero number are taken to launch the same work. */
  gpuhost_status (*compile)(const gpuhost_host* host, const void* data, uint64_t* code);
} gpuhost_variant;

/* This and all that it points to must live as long as the library. */
typedef struct gpuhost_plugin {
  uint32_t struct_size;
  uint32_t abi_version; /* GPUHOST_ABI_VERSION */
  const char* name;
  const char* summary;
  const char* version; /* the plugin's own; may be NULL */
  const gpuhost_variant* const* variants;
  const gpuhost_param* const* params;
  uint32_t variant_count;
  uint32_t param_count;

  /* The files that it compiles or has read, from its own folder. A run records them, and stops if
   * one changes. */
  const char* const* sources;
  uint32_t source_count;
  uint32_t reserved; /* 0 */
} gpuhost_plugin;

/* The one export. It must work with no GPU. */
GPUHOST_EXPORT const gpuhost_plugin* gpuhost_describe(uint32_t host_abi_version);

#ifdef __cplusplus
}
#endif

#endif
