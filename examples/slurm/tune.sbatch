#!/usr/bin/env bash
# One tuning, split over a job array: its searches, or with --exhaustive their configurations.
#
#   sbatch tune.sbatch FILE [OPTION...]
#   gpuhost merge --strict tune-JOB/*.jsonl -o tuning.jsonl
#
#SBATCH --job-name=gpuhost-tune
#SBATCH --array=0-7
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=16
#SBATCH --time=1:00:00
#SBATCH --requeue
#SBATCH --open-mode=append

exec gpuhost tune "$@" --shard slurm --resume --out "tune-$SLURM_ARRAY_JOB_ID/{shard}.jsonl"
