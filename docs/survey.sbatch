#!/usr/bin/env bash
# Images a survey on 4 nodes of 4 GPUs: sbatch survey.sbatch INPUTS OUTPUT_FOLDER
# The same command starts the batch and carries it on, so the job may be requeued or submitted again.
#SBATCH --job-name=uvflow
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=16
#SBATCH --time=08:00:00
#SBATCH --requeue
# SIGTERM a minute before the time runs out lets uvflow clear up and write its report.
#SBATCH --signal=TERM@60
set -euo pipefail

srun --mpi=pmix --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" \
  uvflow-mpi image "$1" -o "$2" --device cuda --psf --resume \
  --report "$2/report-$SLURM_JOB_ID.json"
