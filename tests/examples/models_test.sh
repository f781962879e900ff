#!/usr/bin/env bash
# Trains the small GPT-2 as a user does. tests/exchange runs the pretrained ones.
set -uo pipefail

source tests/examples/expect.sh

example=gpt2/gpt2
text=$TEST_TMPDIR/text.txt whole=$TEST_TMPDIR/whole stopped=$TEST_TMPDIR/stopped
for _ in {1..40}; do printf 'Tick, tock.\r\n'; done >"$text"
training=(--text "$text" --steps 100 --batch 2 --context 16 --prompt Tick --top_k 1 --tokens 30)

expect 0 $'step 100/100: loss 0.*Tick, tock.\nTick, tock.' "${training[@]}" --out "$whole"
expect 0 'Tick, tock' --model "$whole" --prompt Tick --top_k 1
expect 0 'Self ms.* linear.*step 100/100: loss 0.*Tick, tock.' "${training[@]}" \
  --precision bfloat16 --profile --out "$TEST_TMPDIR/mixed"
half=("${training[@]}" --out "$TEST_TMPDIR/half")
expect 0 'step 100/100: loss 0.*Tick, tock.' "${half[@]}" --precision float16
expect 0 'Resuming after step 100' "${half[@]}" --precision float16
expect 1 'is from a run with --precision float16' "${half[@]}"
expect 1 'must be float32, bfloat16 or float16' "${training[@]}" --precision int4 --out "$TEST_TMPDIR/int4"

# Ctrl-C, once it has said that it is training.
mkfifo "$TEST_TMPDIR/output"
"examples/$example" "${training[@]}" --out "$stopped" >"$TEST_TMPDIR/output" &
{ read -r && kill -INT $! && cat; } <"$TEST_TMPDIR/output"
wait $!
[[ $? == 130 ]] || { echo 'Ctrl-C did not stop it' && exit 1; }
expect 0 'Resuming after step [0-9]{1,2}[^0-9]' "${training[@]}" --out "$stopped"
cmp "$whole/model.safetensors" "$stopped/model.safetensors" || exit

expect 1 'is from a run with .*--batch 2' "${training[@]}" --out "$whole" --batch 3
expect 1 'there is no file .*absent/config.json' --model absent
printf '\xff\xfeT\0' >"$text"
expect 1 'save it as UTF-8' --text "$text" --out "$TEST_TMPDIR/utf16"
expect 1 'hf download distilbert/distilgpt2' --help

example=resnet18/resnet18
expect 1 'hf download timm/resnet18.a1_in1k'
expect 1 "Missing key.*'conv1.weight'" --model "$whole"
