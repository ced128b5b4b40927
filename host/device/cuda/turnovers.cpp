#include "device/cuda/turnovers.hpp"

#include "device/failure.hpp"

namespace gpuhost::device {

Turnovers::Turnovers(const Context& context, const GpuAttributes& gpu, const L2Cache& l2)
    : context_(context),
      l2_(l2),
      memory_(context, gpu, context.stream),
      state_(memory_.allocate(sizeof(TurnoverState), Placement::exact)) {
  if (!state_.owner) throw CaseFailure(Status::error, "the GPU's memory is full");
  memory_.set_pattern(state_.region, 0);
}

bool Turnovers::fits(const Turnover& turnover) {
  return !turnover.digested.empty() && turnover.digested.size() <= most_digests &&
         turnover.writes.size() <= most_writes;
}

void Turnovers::begin(const Turnover& turnover) {
  const DigestJob job = memory_.digest_job(turnover.digested);
  context_.launch(context_.turnover_digest, context_.stream,
                  job.first_block[turnover.digested.size()], kernel_threads, job,
                  state_.region.data);
}

bool Turnovers::finish(const Turnover& turnover) {
  std::uint64_t verified = 0, bytes = 0;
  for (std::size_t i = 0; i < turnover.verified.size(); ++i)
    verified += turnover.verified[i] * digest_weight(i);
  WriteJob job{};
  for (const Write& one : turnover.writes) {
    job.writes[job.count++] = one;
    bytes += one.to.bytes;
  }
  volatile Verdict& verdict = context_.mailbox->verdict;
  verdict = Verdict::pending;
  context_.launch(context_.turnover_write, context_.stream, memory_.blocks_for(bytes),
                  kernel_threads, job, verified, state_.region.data, context_.mailbox);
  if (turnover.cache) l2_.prepare(memory_, *turnover.cache);
  // After a fault no verdict comes, and the query says why.
  while (verdict == Verdict::pending) {
    const CUresult state = context_.cu.cuStreamQuery(context_.stream);
    if (state == CUDA_ERROR_NOT_READY) continue;
    require(state);
    break;
  }
  return verdict == Verdict::turned_over;
}

}  // namespace gpuhost::device
