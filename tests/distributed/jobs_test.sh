#!/usr/bin/env bash
# Checks how jobs end and resume.
set -uo pipefail
source tests/distributed/launch.sh
job=tests/distributed/job

expect_job 2 ends 'starting at step 0.*(weights [^[:space:]]+)' $job "$TEST_TMPDIR/whole.pt" cpu
weights=${BASH_REMATCH[1]}

# ends_and_resumes FAULT PATTERN
ends_and_resumes() {
  expect_job 2 fails "$2" $job "$TEST_TMPDIR/$1.pt" cpu "$1"
  expect_job 2 ends "starting at step 3.*${weights/+/[+]}" $job "$TEST_TMPDIR/$1.pt" cpu
}
ends_and_resumes die 'signal 9'
ends_and_resumes hang 'Ending the job: .*bucket 0 of the gradients.* timed out after 0.3 s'

expect_job 2 fails 'planted' $job "$TEST_TMPDIR/throw.pt" cpu throw
expect_job 2 fails 'rank 1 is at its exit from the group' $job "$TEST_TMPDIR/quit.pt" cpu quit
expect_job 2 fails 'the start of MPI has timed out' $job "$TEST_TMPDIR/none.pt" cpu never_start
expect_job 2 ends 'sum 2, then barrier: MPI has been finalized' tests/distributed/own_mpi

[[ $($job "$TEST_TMPDIR/alone.pt" cpu) == *weights* ]] || {
  echo "A program must also run without mpirun."
  exit 1
}

example=(examples/fashion_mnist_distributed --checkpoint "$TEST_TMPDIR/example.pt")
threads=$(($(env -u OMP_NUM_THREADS nproc) / 2))
expect_job 2 ends "on 2 ranks with $((threads > 0 ? threads : 1)) threads each.*epoch 1/1: loss" \
  env -u OMP_NUM_THREADS "${example[@]}" --epochs 1
expect_job 2 ends 'through mpi[[:space:]]+epoch 2/2: .*accuracy [89][0-9]\.' "${example[@]}" --epochs 2

if ldd examples/fashion_mnist | grep -E 'libmpi|distributed\.so'; then
  echo "The plain example must not link MPI."
  exit 1
fi
