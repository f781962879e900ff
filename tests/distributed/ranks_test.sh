#!/usr/bin/env bash
# Runs the suite in jobs of several sizes.
set -uo pipefail
source tests/distributed/launch.sh

for ranks in 1 2 4; do
  expect_job "$ranks" ends 'PASSED' tests/distributed/suite --gtest_brief=1
done
