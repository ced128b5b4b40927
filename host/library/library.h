/* libgpuhost.so: the host as the Python package calls it, through ctypes. The two come from one
 * build, so this is free to change. Returned text lasts until the thread's next call. */
#ifndef GPUHOST_LIBRARY_H
#define GPUHOST_LIBRARY_H

#include <gpuhost/abi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns the descriptor of the plugin at `path`; or NULL, having set *cause unless it
 * was asked for work that gives no plugin. */
typedef const gpuhost_plugin* (*gpuhost_loader)(const char* path, const char** cause);

/* Makes this process a worker, with the descriptors that its parent gave it. */
GPUHOST_EXPORT void gpuhost_attach(int socket, int status_page, gpuhost_loader load);
/* Answers one request. Returns the GPUHOST_DEVICE_* that is open, or 0. If the process must end,
 * it returns -2 when the parent wants a fresh fork in its place, and otherwise -1. */
GPUHOST_EXPORT int gpuhost_serve_one(void);
/* Whether a fork would lack nothing: this process has no other thread, and no child. */
GPUHOST_EXPORT int gpuhost_can_fork(void);
/* On both sides of a fork, with what that returned. In the parent it returns when another fork is
 * wanted, and otherwise ends as the child did. */
GPUHOST_EXPORT void gpuhost_forked(int child);
/* Says that no later case may run in this process. */
GPUHOST_EXPORT void gpuhost_set_changed(void);
/* Starts the case's timeout afresh, while it waits for processes with time limits of their own. */
GPUHOST_EXPORT void gpuhost_restart_timeout(void);
/* Tells the parent whether a compiler is at work. Any thread may call it. */
GPUHOST_EXPORT void gpuhost_set_compiling(int compiling);

/* Runs cases in the caller's process. It is asked for one `request`, of each of some
 * `functions`, and returns their records and their table, all as JSON. If the process
 * `is_profiled`, CUPTI is left to the profiler. */
GPUHOST_EXPORT const char* gpuhost_bench(const gpuhost_plugin* plugin, const char* asked,
                                         int is_profiled);

/* Sets these fields of the case's record. A negative count is none. */
GPUHOST_EXPORT void gpuhost_remark(const gpuhost_host* host, const char* fell_back,
                                   const char* other_layout, int64_t saved_bytes);

/* The case's protocol::Steering, and its protocol::TritonReport so far, as JSON. */
GPUHOST_EXPORT const char* gpuhost_steering(const gpuhost_host* host);
GPUHOST_EXPORT void gpuhost_report_triton(const gpuhost_host* host, const char* report);

/* Gives the case its worker::InterpreterHooks. */
GPUHOST_EXPORT void gpuhost_set_hooks(const gpuhost_host* host, const void* hooks);

/* ---- Grading ---- */

/* In the parent of a worker that a fork server has made: sends its own process id on the socket
 * `life`, and waits for the worker's end. Returns its exit code, or its signal negated. */
GPUHOST_EXPORT int gpuhost_keep(int child, int life);
/* The protocol::Request that is being loaded, as JSON. */
GPUHOST_EXPORT const char* gpuhost_loading(void);
/* These set the fields of the status page. */
GPUHOST_EXPORT void gpuhost_set_grading_step(int step);
GPUHOST_EXPORT void gpuhost_set_held_bytes(uint64_t bytes);
/* The case's Grade, as JSON. */
GPUHOST_EXPORT void gpuhost_report_grade(const gpuhost_host* host, const char* grade);
/* For a run of a reference in another process. That one takes the case's worker::Probe, and jitters
 * the run's arrays, numbered from 0. The case is then told the most that this has returned. */
GPUHOST_EXPORT const void* gpuhost_probe(const gpuhost_host* host);
GPUHOST_EXPORT double gpuhost_jitter(const void* probe, const gpuhost_array* array, uint32_t type,
                                     uint64_t count, uint64_t number);
GPUHOST_EXPORT void gpuhost_note_jitter(const gpuhost_host* host, double jitter);

/* ---- Results and buffers ---- */

/* A results file as JSON: its columns, rows and warnings; or an error. */
GPUHOST_EXPORT const char* gpuhost_read(const char* path);

/* Keeps a lent buffer's memory mapped, until the 256 zeroed bytes that it returns are given to
 * gpuhost_unpin. They have room for a DLPack tensor, whose deleter then needs no interpreter. */
GPUHOST_EXPORT void* gpuhost_pin(const gpuhost_host* host, const gpuhost_buffer* buffer);
GPUHOST_EXPORT void gpuhost_unpin(void* block);

#ifdef __cplusplus
}
#endif

#endif
