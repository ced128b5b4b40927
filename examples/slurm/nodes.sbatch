#!/usr/bin/env bash
# The same scenario on every GPU of every node, to find the card that is unlike the others.
#
#   sbatch --nodes=16 --gres=gpu:8 nodes.sbatch device --device all
#   gpuhost merge nodes-JOB/*.jsonl -o fleet.jsonl && gpuhost report fleet.jsonl
#
#SBATCH --job-name=gpuhost-nodes
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=0:30:00

# A node that fails, or finishes early, must not end the others' runs.
exec srun --kill-on-bad-exit=0 --wait=0 \
  gpuhost run "$@" --resume --out "nodes-$SLURM_JOB_ID/{host}.jsonl"
