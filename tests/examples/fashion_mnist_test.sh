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
expect 0 '--data DIR' --help
expect 1 "--epochs takes .* not 'two'" --epochs=two
expect 1 '--data needs a value' --data
expect 1 "unknown option '--date'" --date
BUILD_WORKING_DIRECTORY=$TEST_TMPDIR expect 1 "$TEST_TMPDIR/empty/train-images" --data empty
