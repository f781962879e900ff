#!/usr/bin/env bash
# Runs the suite through NCCL, with a rank for each GPU.
set -uo pipefail
source tests/distributed/launch.sh

export TAPER_TEST_DEVICE=cuda
suite=(tests/distributed/suite --gtest_brief=1 '--gtest_filter=-Cpu*')
if [[ ${2:-} == --hardware ]]; then
  expect_job "$(nvidia-smi --list-gpus | head -4 | wc -l)" ends 'PASSED' "${suite[@]}"
  exit
fi

expect_job 2 ends 'PASSED' "${suite[@]}"

job=(tests/distributed/job "$TEST_TMPDIR/unused.pt" cuda one_allreduce)
TAPER_NCCL_FAULT=error expect_job 2 fails 'Ending the job: rank 1: NCCL reports a remote error' "${job[@]}"
TAPER_NCCL_FAULT=stall expect_job 2 fails 'Ending the job: .*allreduce.* timed out after 2 s' "${job[@]}"
# There are only two GPUs.
expect_job 3 fails 'NCCL reports invalid usage' "${job[@]}"
