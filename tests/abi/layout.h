/* Where each field of the ABI lies, and what each constant is. Lines are added here, and never
 * changed: if one fails to compile, existing plugins would break. */
#ifndef GPUHOST_TESTS_LAYOUT_H
#define GPUHOST_TESTS_LAYOUT_H

#include <gpuhost/abi.h>

/* C99 has no static_assert, but refuses an array of negative size. */
#define FIELD(type, field, offset, size) \
  typedef char type##_##field            \
      [offsetof(type, field) == (offset) && sizeof(((type*)0)->field) == (size) ? 1 : -1]
#define CONSTANT(name, value) typedef char pinned_##name[(name) == (value) ? 1 : -1]

FIELD(gpuhost_device, struct_size, 0, 4);
FIELD(gpuhost_device, kind, 4, 4);
FIELD(gpuhost_device, ordinal, 8, 4);
FIELD(gpuhost_device, compute_capability, 12, 4);
FIELD(gpuhost_device, name, 16, 8);
FIELD(gpuhost_device, memory_bytes, 24, 8);
FIELD(gpuhost_device, l2_bytes, 32, 8);
FIELD(gpuhost_device, shared_bytes_per_block, 40, 8);
FIELD(gpuhost_device, multiprocessors, 48, 4);
FIELD(gpuhost_device, threads_per_multiprocessor, 52, 4);
FIELD(gpuhost_device, clock_khz, 56, 4);
FIELD(gpuhost_device, host_threads, 60, 4);

FIELD(gpuhost_buffer_spec, struct_size, 0, 4);
FIELD(gpuhost_buffer_spec, role, 4, 4);
FIELD(gpuhost_buffer_spec, name, 8, 8);
FIELD(gpuhost_buffer_spec, count, 16, 8);
FIELD(gpuhost_buffer_spec, type, 24, 4);
FIELD(gpuhost_buffer_spec, space, 28, 4);
FIELD(gpuhost_buffer_spec, flags, 32, 4);
FIELD(gpuhost_buffer_spec, fill, 36, 4);
FIELD(gpuhost_buffer_spec, a, 40, 8);
FIELD(gpuhost_buffer_spec, b, 48, 8);
FIELD(gpuhost_buffer_spec, data, 56, 8);
FIELD(gpuhost_buffer_spec, shape, 64, 8);
FIELD(gpuhost_buffer_spec, rank, 72, 4);
FIELD(gpuhost_buffer_spec, reserved, 76, 4);
FIELD(gpuhost_buffer_spec, path, 80, 8);
FIELD(gpuhost_buffer_spec, tensor, 88, 8);
FIELD(gpuhost_buffer_spec, misalignment, 96, 8);

FIELD(gpuhost_buffer, struct_size, 0, 4);
FIELD(gpuhost_buffer, type, 4, 4);
FIELD(gpuhost_buffer, name, 8, 8);
FIELD(gpuhost_buffer, count, 16, 8);
FIELD(gpuhost_buffer, data, 24, 8);
FIELD(gpuhost_buffer, shape, 32, 8);
FIELD(gpuhost_buffer, rank, 40, 4);
FIELD(gpuhost_buffer, reserved, 44, 4);

FIELD(gpuhost_work, struct_size, 0, 4);
FIELD(gpuhost_work, flags, 4, 4);
FIELD(gpuhost_work, bytes, 8, 8);
FIELD(gpuhost_work, flops, 16, 8);
FIELD(gpuhost_work, items, 24, 8);
FIELD(gpuhost_work, flop_type, 32, 4);
FIELD(gpuhost_work, reserved, 36, 4);

FIELD(gpuhost_comparison, struct_size, 0, 4);
FIELD(gpuhost_comparison, flags, 4, 4);
/* NOLINTBEGIN(bugprone-sizeof-expression): the sizes of the pointers are what is pinned */
FIELD(gpuhost_comparison, result, 8, 8);
FIELD(gpuhost_comparison, truth, 16, 8);
FIELD(gpuhost_comparison, yardstick, 24, 8);
/* NOLINTEND(bugprone-sizeof-expression) */
FIELD(gpuhost_comparison, multiple, 32, 8);
FIELD(gpuhost_comparison, ulps, 40, 8);
FIELD(gpuhost_comparison, relative, 48, 8);
FIELD(gpuhost_comparison, absolute, 56, 8);
FIELD(gpuhost_comparison, precision, 64, 4);
FIELD(gpuhost_comparison, terms, 68, 4);

FIELD(gpuhost_host, struct_size, 0, 4);
FIELD(gpuhost_host, abi_version, 4, 4);
FIELD(gpuhost_host, host_data, 8, 8);
/* NOLINTNEXTLINE(bugprone-sizeof-expression): the size of the pointer is what is pinned */
FIELD(gpuhost_host, device, 16, 8);
FIELD(gpuhost_host, variant, 24, 8);
FIELD(gpuhost_host, seed, 32, 8);
FIELD(gpuhost_host, stream, 40, 8);
FIELD(gpuhost_host, fail, 48, 8);
FIELD(gpuhost_host, integer, 56, 8);
FIELD(gpuhost_host, real, 64, 8);
FIELD(gpuhost_host, text, 72, 8);
FIELD(gpuhost_host, lend, 80, 8);
FIELD(gpuhost_host, view, 88, 8);
FIELD(gpuhost_host, copy, 96, 8);
FIELD(gpuhost_host, declare, 104, 8);
FIELD(gpuhost_host, metric, 112, 8);
FIELD(gpuhost_host, recall, 120, 8);
FIELD(gpuhost_host, remember, 128, 8);
FIELD(gpuhost_host, parallel_for, 136, 8);
FIELD(gpuhost_host, reference, 144, 8);
FIELD(gpuhost_host, result_of, 152, 8);
FIELD(gpuhost_host, convert, 160, 8);
FIELD(gpuhost_host, workspace, 168, 8);
FIELD(gpuhost_host, compare, 176, 8);
FIELD(gpuhost_host, tolerance_used, 184, 8);
FIELD(gpuhost_host, expected, 192, 8);
FIELD(gpuhost_host, wants, 200, 4);
FIELD(gpuhost_host, reserved, 204, 4);
FIELD(gpuhost_host, store, 208, 8);
FIELD(gpuhost_host, poison, 216, 8);
FIELD(gpuhost_host, uses, 224, 8);
FIELD(gpuhost_host, jitter, 232, 8);
FIELD(gpuhost_host, wrong, 240, 8);
FIELD(gpuhost_host, reads, 248, 8);

FIELD(gpuhost_param, struct_size, 0, 4);
FIELD(gpuhost_param, type, 4, 4);
FIELD(gpuhost_param, name, 8, 8);
FIELD(gpuhost_param, help, 16, 8);
FIELD(gpuhost_param, integer_default, 24, 8);
FIELD(gpuhost_param, integer_min, 32, 8);
FIELD(gpuhost_param, integer_max, 40, 8);
FIELD(gpuhost_param, real_default, 48, 8);
FIELD(gpuhost_param, real_min, 56, 8);
FIELD(gpuhost_param, real_max, 64, 8);
FIELD(gpuhost_param, text_default, 72, 8);
FIELD(gpuhost_param, choices, 80, 8);
FIELD(gpuhost_param, choice_count, 88, 4);
FIELD(gpuhost_param, flags, 92, 4);

FIELD(gpuhost_variant, struct_size, 0, 4);
FIELD(gpuhost_variant, device, 4, 4);
FIELD(gpuhost_variant, name, 8, 8);
FIELD(gpuhost_variant, summary, 16, 8);
FIELD(gpuhost_variant, data, 24, 8);
FIELD(gpuhost_variant, setup, 32, 8);
FIELD(gpuhost_variant, launch, 40, 8);
FIELD(gpuhost_variant, verify, 48, 8);
FIELD(gpuhost_variant, teardown, 56, 8);
FIELD(gpuhost_variant, reset, 64, 8);
FIELD(gpuhost_variant, observe, 72, 8);
FIELD(gpuhost_variant, flags, 80, 4);
FIELD(gpuhost_variant, reserved, 84, 4);
FIELD(gpuhost_variant, draw, 88, 8);
FIELD(gpuhost_variant, collect, 96, 8);
FIELD(gpuhost_variant, tunables, 104, 8);
FIELD(gpuhost_variant, rules, 112, 8);
FIELD(gpuhost_variant, tunable_count, 120, 4);
FIELD(gpuhost_variant, rule_count, 124, 4);
FIELD(gpuhost_variant, compile, 128, 8);

FIELD(gpuhost_tunable, struct_size, 0, 4);
FIELD(gpuhost_tunable, type, 4, 4);
FIELD(gpuhost_tunable, name, 8, 8);
FIELD(gpuhost_tunable, integers, 16, 8);
FIELD(gpuhost_tunable, reals, 24, 8);
FIELD(gpuhost_tunable, texts, 32, 8);
FIELD(gpuhost_tunable, count, 40, 4);
FIELD(gpuhost_tunable, reserved, 44, 4);
FIELD(gpuhost_tunable, flags, 48, 4);
FIELD(gpuhost_tunable, reserved_2, 52, 4);

FIELD(gpuhost_array, struct_size, 0, 4);
FIELD(gpuhost_array, flags, 4, 4);
FIELD(gpuhost_array, data, 8, 8);
FIELD(gpuhost_array, strides, 16, 8);

FIELD(gpuhost_plugin, struct_size, 0, 4);
FIELD(gpuhost_plugin, abi_version, 4, 4);
FIELD(gpuhost_plugin, name, 8, 8);
FIELD(gpuhost_plugin, summary, 16, 8);
FIELD(gpuhost_plugin, version, 24, 8);
FIELD(gpuhost_plugin, variants, 32, 8);
FIELD(gpuhost_plugin, params, 40, 8);
FIELD(gpuhost_plugin, variant_count, 48, 4);
FIELD(gpuhost_plugin, param_count, 52, 4);
FIELD(gpuhost_plugin, sources, 56, 8);
FIELD(gpuhost_plugin, source_count, 64, 4);
FIELD(gpuhost_plugin, reserved, 68, 4);

CONSTANT(GPUHOST_OK, 0);
CONSTANT(GPUHOST_WRONG, 1);
CONSTANT(GPUHOST_SKIP, 2);
CONSTANT(GPUHOST_ERROR, 3);
CONSTANT(GPUHOST_NOT_COMPILED, 4);
CONSTANT(GPUHOST_TOO_MUCH, 5);
CONSTANT(GPUHOST_DEVICE_CPU, 1);
CONSTANT(GPUHOST_DEVICE_CUDA, 2);
CONSTANT(GPUHOST_I8, 1);
CONSTANT(GPUHOST_U8, 2);
CONSTANT(GPUHOST_I16, 3);
CONSTANT(GPUHOST_U16, 4);
CONSTANT(GPUHOST_I32, 5);
CONSTANT(GPUHOST_U32, 6);
CONSTANT(GPUHOST_I64, 7);
CONSTANT(GPUHOST_U64, 8);
CONSTANT(GPUHOST_F16, 9);
CONSTANT(GPUHOST_BF16, 10);
CONSTANT(GPUHOST_F32, 11);
CONSTANT(GPUHOST_F64, 12);
CONSTANT(GPUHOST_E4M3, 13);
CONSTANT(GPUHOST_E5M2, 14);
CONSTANT(GPUHOST_BOOL, 15);
CONSTANT(GPUHOST_TF32, 16);
CONSTANT(GPUHOST_INPUT, 1);
CONSTANT(GPUHOST_OUTPUT, 2);
CONSTANT(GPUHOST_IN_OUT, 3);
CONSTANT(GPUHOST_SCRATCH, 4);
CONSTANT(GPUHOST_MEASUREMENT, 5);
CONSTANT(GPUHOST_SPACE_DEVICE, 0);
CONSTANT(GPUHOST_SPACE_PINNED, 1);
CONSTANT(GPUHOST_SPACE_PAGEABLE, 2);
CONSTANT(GPUHOST_FILL_DEFAULT, 0);
CONSTANT(GPUHOST_FILL_UNIFORM, 1);
CONSTANT(GPUHOST_FILL_INTEGERS, 2);
CONSTANT(GPUHOST_FILL_NONZERO, 3);
CONSTANT(GPUHOST_FILL_RAMP, 4);
CONSTANT(GPUHOST_FILL_BITS, 5);
CONSTANT(GPUHOST_FILL_DATA, 6);
CONSTANT(GPUHOST_FILL_NORMAL, 7);
CONSTANT(GPUHOST_FILL_FILE, 8);
CONSTANT(GPUHOST_FILL_DRAWN, 9);
CONSTANT(GPUHOST_ARRAY_ON_HOST, 1);
CONSTANT(GPUHOST_DRAW_SIGNED, 1);
CONSTANT(GPUHOST_MAX_RANK, 8);
CONSTANT(GPUHOST_BUFFER_SPARSE, 1);
CONSTANT(GPUHOST_BUFFER_NON_FINITE, 2);
CONSTANT(GPUHOST_BUFFER_FIXED, 4);
CONSTANT(GPUHOST_BUFFER_ANY_VALUE, 8);
CONSTANT(GPUHOST_BUFFER_CLOBBERED, 16);
CONSTANT(GPUHOST_CURRENT, 0);
CONSTANT(GPUHOST_ORIGINAL, 1);
CONSTANT(GPUHOST_WORK_OWN_OUTPUTS, 1);
CONSTANT(GPUHOST_METRIC_PLAIN, 0);
CONSTANT(GPUHOST_METRIC_PER_SECOND, 1);
CONSTANT(GPUHOST_COMPARE_STATED, 1);
CONSTANT(GPUHOST_COMPARE_ANY_YARDSTICK, 2);
CONSTANT(GPUHOST_WANTS_VERDICT, 1);
CONSTANT(GPUHOST_WANTS_EXPECTED, 2);
CONSTANT(GPUHOST_WANTS_RUN, 4);
CONSTANT(GPUHOST_WANTS_TF32, 8);
CONSTANT(GPUHOST_PARAM_INTEGER, 1);
CONSTANT(GPUHOST_PARAM_REAL, 2);
CONSTANT(GPUHOST_PARAM_BOOLEAN, 3);
CONSTANT(GPUHOST_PARAM_TEXT, 4);
CONSTANT(GPUHOST_PARAM_SIZE, 1);
CONSTANT(GPUHOST_TUNABLE_TEMPLATE_ARGUMENT, 1);
CONSTANT(GPUHOST_VARIANT_FAULTY, 1);
CONSTANT(GPUHOST_VARIANT_NOT_BUILT, 2);
CONSTANT(GPUHOST_VARIANT_FRESH_INPUTS, 4);
CONSTANT(GPUHOST_VARIANT_FIXED_INPUTS, 8);
CONSTANT(GPUHOST_VARIANT_COMMON_REFERENCE, 16);

#endif
