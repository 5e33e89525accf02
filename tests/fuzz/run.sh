#!/usr/bin/env bash
# Builds the expression fuzzer and runs it on one core: run.sh FOLDER [SECONDS].
# Its corpus and findings stay in FOLDER. It needs clang-19 and libclang-rt-19-dev.
set -euo pipefail

top=$(realpath "$(dirname "$0")/../..")
mkdir -p "${1:?give a folder to work in}/corpus"
cd "$1"

# shellcheck disable=SC2016 # The backticks belong to the expressions.
seeds=('if(s > 0 and not u < 1, R(s), -k^2)' 's(t - k) + y(t^2)' 'C_xx - s*C_x + x'
  'C[0.5] + C_x[s] + `C.1`' 'clamp(min(u, 2, 3e1), hour, atan2(pi, 1)) or t != k')
for slot in {1..7}; do
  for i in "${!seeds[@]}"; do printf '%s%s' "$slot" "${seeds[i]}" >"corpus/seed-$slot-$i"; done
done

clang++-19 -std=c++20 -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -I "$top" \
  "$top"/tests/fuzz/expression_fuzzer.cpp "$top"/sim_core/{input_error,text,time}.cpp \
  "$top"/sim_core/units/*.cpp "$top"/sim_core/equations/model*.cpp \
  "$top"/sim_core/equations/{derivatives,diagnosis,graph,grid,lowering,output_order}.cpp \
  "$top"/sim_core/equations/{parser,past,program,tokens}.cpp \
  -lfmt -ludunits2 -labsl_strings -labsl_time -labsl_time_zone -o fuzzer
./fuzzer -max_total_time="${2:-600}" -max_len=1000 -timeout=10 -print_final_stats=1 corpus
