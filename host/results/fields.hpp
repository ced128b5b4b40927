// The stored format: each record's fields, by the names that files give them. A name, once written,
// keeps its meaning and its type; new fields may be added.
#pragma once

#include "core/json_fields.hpp"
#include "results/record.hpp"

namespace gpuhost {

constexpr auto fields_of(const DeviceRecord&) {
  using enum Presence;
  return std::tuple{
      Field{"id", &DeviceRecord::id},
      Field{"kind", &DeviceRecord::kind},
      Field{"name", &DeviceRecord::name},
      Field{"uuid", &DeviceRecord::uuid, nonzero},
      Field{"pci_address", &DeviceRecord::pci_address, nonzero},
      Field{"compute_capability", &DeviceRecord::compute_capability, nonzero},
      Field{"multiprocessors", &DeviceRecord::multiprocessors, nonzero},
      Field{"threads_per_multiprocessor", &DeviceRecord::threads_per_multiprocessor, nonzero},
      Field{"blocks_per_multiprocessor", &DeviceRecord::blocks_per_multiprocessor, nonzero},
      Field{"registers_per_multiprocessor", &DeviceRecord::registers_per_multiprocessor, nonzero},
      Field{"shared_bytes_per_multiprocessor", &DeviceRecord::shared_bytes_per_multiprocessor,
            nonzero},
      Field{"shared_bytes_per_block", &DeviceRecord::shared_bytes_per_block, nonzero},
      Field{"reserved_shared_bytes_per_block", &DeviceRecord::reserved_shared_bytes_per_block,
            nonzero},
      Field{"l2_bytes", &DeviceRecord::l2_bytes, nonzero},
      Field{"memory_bytes", &DeviceRecord::memory_bytes, nonzero},
      Field{"sm_mhz", &DeviceRecord::sm_mhz, nonzero},
      Field{"memory_mhz", &DeviceRecord::memory_mhz, nonzero},
      Field{"ecc", &DeviceRecord::ecc},
      Field{"peak_bytes_per_second", &DeviceRecord::peak_bytes_per_second, nonzero},
      Field{"peak_f32_flops", &DeviceRecord::peak_f32_flops, nonzero},
      Field{"peak_f64_flops", &DeviceRecord::peak_f64_flops, nonzero},
      Field{"peak_tf32_flops", &DeviceRecord::peak_tf32_flops, nonzero},
      Field{"peak_f16_flops", &DeviceRecord::peak_f16_flops, nonzero},
      Field{"peak_bf16_flops", &DeviceRecord::peak_bf16_flops, nonzero},
      Field{"peak_fp8_flops", &DeviceRecord::peak_fp8_flops, nonzero},
      Field{"peak_int8_flops", &DeviceRecord::peak_int8_flops, nonzero},
      Field{"exclusive_process", &DeviceRecord::exclusive_process, nonzero},
      Field{"mps", &DeviceRecord::mps, nonzero}};
}

constexpr auto fields_of(const Sampling&) {
  return std::tuple{Field{"precision", &Sampling::precision},
                    Field{"min_launches", &Sampling::min_launches},
                    Field{"budget_ns", &Sampling::budget_ns},
                    Field{"min_samples", &Sampling::min_samples},
                    Field{"max_samples", &Sampling::max_samples},
                    Field{"inputs", &Sampling::inputs, Presence::nonzero},
                    Field{"load", &Sampling::load, Presence::nonzero}};
}

constexpr auto fields_of(const Reuse&) {
  return std::tuple{Field{"unseen_ns", &Reuse::unseen_ns}, Field{"seen_ns", &Reuse::seen_ns},
                    Field{"resampled", &Reuse::resampled, Presence::nonzero}};
}

constexpr auto fields_of(const Timing&) {
  using enum Presence;
  return std::tuple{Field{"median_ns", &Timing::median_ns},
                    Field{"ci95_ns", &Timing::ci95_ns},
                    Field{"tick_ns", &Timing::tick_ns, nonzero},
                    Field{"floor_ns", &Timing::floor_ns, nonzero},
                    Field{"floor_enqueue_ns", &Timing::floor_enqueue_ns, nonzero},
                    Field{"enqueue_ns", &Timing::enqueue_ns, nonzero},
                    Field{"wall_ns", &Timing::wall_ns, nonzero},
                    Field{"first_enqueue_ns", &Timing::first_enqueue_ns, nonzero},
                    Field{"first_wall_ns", &Timing::first_wall_ns, nonzero},
                    Field{"gated", &Timing::gated},
                    Field{"batch", &Timing::batch},
                    Field{"stop", &Timing::stop},
                    Field{"reuse", &Timing::reuse, nonzero},
                    Field{"traced_ns", &Timing::traced_ns, nonzero},
                    Field{"call_ns", &Timing::call_ns, nonzero},
                    Field{"call_launches", &Timing::call_launches, nonzero},
                    Field{"call_checked", &Timing::call_checked, nonzero},
                    Field{"samples_ns", &Timing::samples_ns}};
}

constexpr auto fields_of(const KernelRecord&) {
  using enum Presence;
  return std::tuple{Field{"name", &KernelRecord::name},
                    Field{"detail", &KernelRecord::detail, nonzero},
                    Field{"grid", &KernelRecord::grid},
                    Field{"block", &KernelRecord::block},
                    Field{"registers", &KernelRecord::registers, nonzero},
                    Field{"shared_bytes", &KernelRecord::shared_bytes, nonzero},
                    Field{"local_bytes", &KernelRecord::local_bytes, nonzero},
                    Field{"count", &KernelRecord::count, nonzero},
                    Field{"busy_ns", &KernelRecord::busy_ns, nonzero}};
}

constexpr auto fields_of(const Activity&) {
  using enum Presence;
  return std::tuple{Field{"kernels", &Activity::kernels},
                    Field{"operations", &Activity::operations, nonzero},
                    Field{"other_stream", &Activity::other_stream, nonzero},
                    Field{"span_ns", &Activity::span_ns, nonzero},
                    Field{"busy_ns", &Activity::busy_ns, nonzero},
                    Field{"copies_ns", &Activity::copies_ns, nonzero},
                    Field{"own_ns", &Activity::own_ns, nonzero}};
}

constexpr auto fields_of(const Conditions&) {
  using enum Presence;
  return std::tuple{
      Field{"sm_mhz_before", &Conditions::sm_mhz_before, nonzero},
      Field{"sm_mhz_after", &Conditions::sm_mhz_after, nonzero},
      Field{"sm_mhz_lowest", &Conditions::sm_mhz_lowest, nonzero},
      Field{"sm_mhz_highest", &Conditions::sm_mhz_highest, nonzero},
      Field{"memory_mhz", &Conditions::memory_mhz, nonzero},
      Field{"throttles", &Conditions::throttles, nonzero},
      Field{"other_processes", &Conditions::other_processes, nonzero},
      Field{"temperature_c", &Conditions::temperature_c, nonzero},
      Field{"pcie_generation", &Conditions::pcie_generation, nonzero},
      Field{"pcie_width", &Conditions::pcie_width, nonzero},
      Field{"throttles_unknown", &Conditions::throttles_unknown, nonzero},
      Field{"other_processes_unknown", &Conditions::other_processes_unknown, nonzero}};
}

constexpr auto fields_of(const Metric&) {
  using enum Presence;
  return std::tuple{Field{"name", &Metric::name}, Field{"value", &Metric::value},
                    Field{"unit", &Metric::unit, nonzero}};
}

constexpr auto fields_of(const Finding&) {
  using enum Presence;
  return std::tuple{Field{"code", &Finding::code}, Field{"text", &Finding::text},
                    Field{"remedy", &Finding::remedy, nonzero}};
}

constexpr auto fields_of(const FileRecord&) {
  using enum Presence;
  return std::tuple{Field{"name", &FileRecord::name}, Field{"path", &FileRecord::path, nonzero},
                    Field{"hash", &FileRecord::hash, nonzero},
                    Field{"version", &FileRecord::version, nonzero}};
}

constexpr auto fields_of(const Software&) {
  return std::tuple{Field{"name", &Software::name}, Field{"version", &Software::version}};
}

constexpr auto fields_of(const TrivialAnswer&) {
  return std::tuple{Field{"answer", &TrivialAnswer::answer},
                    Field{"refused_when_signed", &TrivialAnswer::refused_when_signed}};
}

constexpr auto fields_of(const Energy&) {
  return std::tuple{Field{"joules", &Energy::joules}, Field{"watts", &Energy::watts}};
}

constexpr auto fields_of(const Autotuner&) {
  return std::tuple{Field{"kernel", &Autotuner::kernel}, Field{"source", &Autotuner::source},
                    Field{"key", &Autotuner::key}};
}

constexpr auto fields_of(const ListEntry& entry) {
  return std::tuple_cat(fields_of(static_cast<const Autotuner&>(entry)),
                        std::tuple{Field{"values", &ListEntry::values}});
}

constexpr auto fields_of(const Grade&) {
  using enum Presence;
  return std::tuple{Field{"problem", &Grade::problem, nonzero},
                    Field{"solution", &Grade::solution, nonzero},
                    Field{"line", &Grade::line, nonzero},
                    Field{"stage", &Grade::stage, nonzero},
                    Field{"speed_up", &Grade::speed_up, nonzero},
                    Field{"own_share", &Grade::own_share, nonzero},
                    Field{"changed_weights", &Grade::changed_weights, nonzero},
                    Field{"carried_state", &Grade::carried_state, nonzero},
                    Field{"untested_weights", &Grade::untested_weights, nonzero},
                    Field{"overflows", &Grade::overflows, nonzero}};
}

constexpr auto fields_of(const Outcome&) {
  using enum Presence;
  return std::tuple{Field{"timer", &Outcome::timer},
                    Field{"status", &Outcome::status, required},
                    Field{"message", &Outcome::message},
                    Field{"cause", &Outcome::cause, nonzero},
                    Field{"grade", &Outcome::grade, nonzero},
                    Field{"checked", &Outcome::checked},
                    Field{"inputs", &Outcome::inputs, nonzero},
                    Field{"launches", &Outcome::launches, nonzero},
                    Field{"checked_launches", &Outcome::checked_launches, nonzero},
                    Field{"same_bits", &Outcome::same_bits, nonzero},
                    Field{"tolerance_used", &Outcome::tolerance_used, nonzero},
                    Field{"truth", &Outcome::truth, nonzero},
                    Field{"own_reference", &Outcome::own_reference, nonzero},
                    Field{"files", &Outcome::files, nonzero},
                    Field{"sources", &Outcome::sources, nonzero},
                    Field{"software", &Outcome::software, nonzero},
                    Field{"signed_draw", &Outcome::signed_draw, nonzero},
                    Field{"trivial_answers", &Outcome::trivial_answers, nonzero},
                    Field{"autotuned", &Outcome::autotuned, nonzero},
                    Field{"fell_back", &Outcome::fell_back, nonzero},
                    Field{"other_layout", &Outcome::other_layout, nonzero},
                    Field{"bytes", &Outcome::bytes},
                    Field{"flops", &Outcome::flops},
                    Field{"items", &Outcome::items, nonzero},
                    Field{"flop_type", &Outcome::flop_type, nonzero},
                    Field{"flop_type_assumed", &Outcome::flop_type_assumed, nonzero},
                    Field{"peak_bytes", &Outcome::peak_bytes, nonzero},
                    Field{"saved_bytes", &Outcome::saved_bytes, nonzero},
                    Field{"footprint_bytes", &Outcome::footprint_bytes, nonzero},
                    Field{"host_memory", &Outcome::host_memory, nonzero},
                    Field{"unread", &Outcome::unread, nonzero},
                    Field{"metrics", &Outcome::metrics, nonzero},
                    Field{"counters", &Outcome::counters, nonzero},
                    Field{"activity", &Outcome::activity, nonzero},
                    Field{"conditions", &Outcome::conditions, nonzero},
                    Field{"energy", &Outcome::energy, nonzero},
                    Field{"time", &Outcome::time, nonzero}};
}

constexpr auto fields_of(const Candidate&) {
  using enum Presence;
  return std::tuple{Field{"stage", &Candidate::stage},
                    Field{"default", &Candidate::is_default, nonzero},
                    Field{"code", &Candidate::code, nonzero},
                    Field{"same_code_as", &Candidate::same_code_as, nonzero},
                    Field{"autotuner", &Candidate::autotuner, nonzero},
                    Field{"namesakes", &Candidate::namesakes, nonzero},
                    Field{"template_arguments", &Candidate::template_arguments, nonzero}};
}

constexpr auto fields_of(const CaseRecord& record) {
  using enum Presence;
  return std::tuple_cat(
      std::tuple{
          Field{"id", &CaseRecord::id, required}, Field{"bench", &CaseRecord::bench},
          Field{"plugin", &CaseRecord::plugin}, Field{"variant", &CaseRecord::variant},
          Field{"params", &CaseRecord::params}, Field{"defaults", &CaseRecord::defaults, nonzero},
          Field{"tuning", &CaseRecord::tuning, nonzero},
          Field{"candidate", &CaseRecord::candidate, nonzero}, Field{"device", &CaseRecord::device},
          Field{"cache", &CaseRecord::cache},
          Field{"timer_asked", &CaseRecord::timer_asked, nonzero},
          Field{"load", &CaseRecord::load, nonzero},
          Field{"sampling", &CaseRecord::sampling, nonzero}, Field{"repeat", &CaseRecord::repeat},
          Field{"as_expected", &CaseRecord::as_expected},
          Field{"missed_bounds", &CaseRecord::missed_bounds, nonzero}},
      fields_of(static_cast<const Outcome&>(record)),
      std::tuple{Field{"output", &CaseRecord::output, nonzero},
                 Field{"findings", &CaseRecord::findings}});
}

constexpr auto fields_of(const BestRecord::Time&) {
  return std::tuple{Field{"median_ns", &BestRecord::Time::median_ns},
                    Field{"medians_ns", &BestRecord::Time::medians_ns, Presence::nonzero}};
}

constexpr auto fields_of(const BestRecord&) {
  using enum Presence;
  return std::tuple{Field{"id", &BestRecord::id},
                    Field{"bench", &BestRecord::bench},
                    Field{"plugin", &BestRecord::plugin},
                    Field{"variant", &BestRecord::variant},
                    Field{"params", &BestRecord::params},
                    Field{"defaults", &BestRecord::defaults, nonzero},
                    Field{"device", &BestRecord::device},
                    Field{"device_name", &BestRecord::device_name, nonzero},
                    Field{"tuning", &BestRecord::tuning},
                    Field{"time", &BestRecord::time},
                    Field{"tried", &BestRecord::tried},
                    Field{"ties", &BestRecord::ties, nonzero},
                    Field{"partial", &BestRecord::partial, nonzero},
                    Field{"ended", &BestRecord::ended, nonzero},
                    Field{"template_arguments", &BestRecord::template_arguments, nonzero},
                    Field{"autotuner", &BestRecord::autotuner, nonzero},
                    Field{"wrong", &BestRecord::wrong, nonzero}};
}

constexpr auto fields_of(const SearchSettings&) {
  return std::tuple{Field{"exhaustive", &SearchSettings::exhaustive},
                    Field{"budget_ns", &SearchSettings::budget_ns, Presence::nonzero}};
}

constexpr auto fields_of(const Display&) {
  using enum Presence;
  return std::tuple{Field{"lessons", &Display::lessons, nonzero},
                    Field{"kernels", &Display::kernels, nonzero},
                    Field{"mute", &Display::muted, nonzero}};
}

constexpr auto fields_of(const BenchRecord&) {
  using enum Presence;
  return std::tuple{Field{"name", &BenchRecord::name},
                    Field{"note", &BenchRecord::note, nonzero},
                    Field{"plugin", &BenchRecord::plugin, nonzero},
                    Field{"baseline", &BenchRecord::baseline, nonzero},
                    Field{"baseline_bench", &BenchRecord::baseline_bench, nonzero},
                    Field{"report", &BenchRecord::display, nonzero}};
}

constexpr auto fields_of(const Shard&) {
  return std::tuple{Field{"index", &Shard::index}, Field{"count", &Shard::count}};
}

constexpr auto fields_of(const RunRecord&) {
  using enum Presence;
  return std::tuple{Field{"seed", &RunRecord::seed},
                    Field{"version", &RunRecord::version, nonzero},
                    Field{"driver", &RunRecord::driver, nonzero},
                    Field{"toolkit", &RunRecord::toolkit, nonzero},
                    Field{"host", &RunRecord::host, nonzero},
                    Field{"started", &RunRecord::started, nonzero},
                    Field{"command", &RunRecord::command},
                    Field{"mode", &RunRecord::mode},
                    Field{"repeats", &RunRecord::repeats},
                    Field{"together", &RunRecord::together},
                    Field{"search", &RunRecord::search, nonzero},
                    Field{"precision", &RunRecord::precision, nonzero},
                    Field{"shard", &RunRecord::shard},
                    Field{"plan", &RunRecord::plan, nonzero},
                    Field{"planned_cases", &RunRecord::planned_cases, nonzero},
                    Field{"devices", &RunRecord::devices},
                    Field{"plugins", &RunRecord::plugins},
                    Field{"scenarios", &RunRecord::scenarios},
                    Field{"benches", &RunRecord::benches}};
}

// A case repeats its run's host and card, for scripts that read it alone.
inline void encode_machine(Json& object, const CaseRecord& record, const RunRecord& run) {
  object["host"] = run.host;
  const DeviceRecord* device = run.device(record.device);
  if (device != nullptr && !device->uuid.empty()) object["uuid"] = device->uuid;
}

// Compiled once, in lines.cpp.
extern template void encode_fields(Json&, const CaseRecord&);
extern template void encode_fields(Json&, const RunRecord&);
extern template void encode_fields(Json&, const DeviceRecord&);
extern template void encode_fields(Json&, const BestRecord&);
extern template BestRecord decode(const Json&, std::string_view);
extern template Json encode(const Timing&);
extern template Timing decode(const Json&, std::string_view);
extern template DeviceRecord decode(const Json&, std::string_view);

}  // namespace gpuhost
