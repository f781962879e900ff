#!/usr/bin/env bash
# Runs the example as a user does.
set -uo pipefail

# expect STATUS PATTERN ARGUMENT...
expect() {
  local output
  output=$(examples/fashion_mnist "${@:3}" 2>&1)
  if [[ $? != "$1" || ! $output =~ $2 ]]; then
    echo "With the arguments '${*:3}', expected status $1 and /$2/ in:"
    echo "$output"
    exit 1
  fi
}

expect 0 'sample.*loss.*images/s.*test accuracy [89][0-9]\.' --epochs 2 --threads 1
expect 1 '--data .*--epochs .*--seed .*--threads ' --help  # Abseil ends its help with status 1.
expect 1 '--epochs is 0' --epochs 0
expect 1 "unexpected argument 'folder'" folder
BUILD_WORKING_DIRECTORY=$TEST_TMPDIR expect 1 "$TEST_TMPDIR/empty/train-images" --data empty
