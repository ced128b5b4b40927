#!/usr/bin/env bash
# One sweep, split over a job array. A task that is requeued carries on where it stopped.
#
#   sbatch sweep.sbatch SCENARIO [OPTION...]
#   gpuhost merge --strict sweep-JOB/*.jsonl -o sweep.jsonl
#
#SBATCH --job-name=gpuhost-sweep
#SBATCH --array=0-7
#SBATCH --gres=gpu:1
#SBATCH --time=1:00:00
#SBATCH --requeue
#SBATCH --open-mode=append

exec gpuhost run "$@" --shard slurm --resume --out "sweep-$SLURM_ARRAY_JOB_ID/{shard}.jsonl"
