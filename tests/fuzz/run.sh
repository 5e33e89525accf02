#!/usr/bin/env bash
# Builds a fuzzer and runs it on one core: run.sh expression|payload|request|log FOLDER [SECONDS].
# The readers under test are compiled anew with coverage and sanitizers; the rest comes from the
# libraries in build/. The corpus and findings stay in FOLDER. It needs clang-19 and
# libclang-rt-19-dev.
set -euo pipefail

top=$(realpath "$(dirname "$0")/../..")
target=${1:?name a fuzzer}
mkdir -p "${2:?give a folder to work in}/corpus"
folder=$(realpath "$2")
cd "$top"

sources=(sim_core/{text,time}.cpp)
case $target in
  expression)
    sources+=(sim_core/units/*.cpp sim_core/equations/{model*,derivatives,diagnosis,graph}.cpp
      sim_core/equations/{grid,lowering,output_order,parser,past,program,tokens}.cpp)
    # shellcheck disable=SC2016 # The backticks belong to the expressions.
    seeds=('if(s > 0 and not u < 1, R(s), -k^2)' 's(t - k) + y(t^2)' 'C_xx - s*C_x + x'
      'C[0.5] + C_x[s] + `C.1`' 'clamp(min(u, 2, 3e1), hour, atan2(pi, 1)) or t != k')
    ;;
  payload)
    sources+=(ingest/{decimal,decoder,field_path,json_document,signal_reader,stamp}.cpp
      ingest/{topic_pattern,value,written_date}.cpp)
    seeds=('p/m\n{"v": -1.5e3, "id": 7, "timestamp": "2026-03-01T10:00:00.12+01:00"}' 'p/m\nON'
      'p/m\n[{"v": "failed", "id": "\\u00e9", "timestamp": "25/3/2026 1:30 PM"}, {"v": null}]'
      'p/m\n{"a": [{"id": "tag-1", "q": true, "v": "85"}], "m": {"v": 1}, "timestamp": 1.7e12}')
    ;;
  request)
    sources+=(service/{requests,request_fields,forecast/question}.cpp
      ingest/{decimal,stamp,written_date}.cpp sim_core/equations/{parser,tokens}.cpp)
    seeds=('{"token": [1, {"a": "b"}]}' '{"values": {"b": 5e-4, "speed": 3}}' '{"reset": true}'
      '{"from": "2026-03-01T10:00:00Z", "to": 1772359201, "step": "5ms"}'
      '{"horizon": "60s", "step": 1, "members": 5, "seed": 1, "watch": {"f": "speed > 250"}}'
      '{"until": 1772359260, "deadline": "1s", "plan": [{"after": 1, "values": {"voltage": 1}}]}'
      '{"horizon": "1min", "plan": [{"at": "2026-03-01T10:00:09Z", "values": {"R": 1}}]}')
    ;;
  log)
    sources+=(ingest/logs/{csv_layout,csv_numbers,csv_splitter,csv_table,input_file}.cpp
      ingest/logs/{json_text,log,recording,time_column}.cpp ingest/{decimal,stamp,written_date}.cpp)
    seeds=('time,v,id\n0,1.5,a\n1e-3,nan,"b ""c"""\n' 'date\ttime\tv\n3/25/26\t1:30 PM\t1,000.5\n'
      'sep=;\r\n# title\r\ntimestamp;id;v\r\n;;[V]\r\n01.03.2026 10:00;a;1.000,5\r\n'
      '{"tst":"2026-03-01T10:00:00.12Z+0000","topic":"a","retain":0,"payload":"{\\"v\\":1}"}\n'
      '{"tst":1772359200,"topic":"a/b","qos":1,"payload":{"v":[1,null]}}\n{"tst"')
    ;;
  *) echo "there is no fuzzer named $target" >&2 && exit 2 ;;
esac

# An input's first byte chooses among the target's variants.
for first in {0..7}; do
  for i in "${!seeds[@]}"; do
    printf '%s%b' "$first" "${seeds[i]}" >"$folder/corpus/seed-$first-$i"
  done
done

mapfile -t libraries < <(find build -name 'libtwind_*.a')
clang++-19 -std=c++20 -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -I . \
  "tests/fuzz/${target}_fuzzer.cpp" "${sources[@]}" -o "$folder/fuzzer" \
  -Wl,--start-group "${libraries[@]}" -Wl,--end-group -lfmt -lspdlog -ltomlplusplus -ludunits2 \
  -lcsv -labsl_strings -labsl_time -labsl_time_zone -labsl_civil_time -labsl_int128 \
  -labsl_throw_delegate
cd "$folder"
# GCC and Clang give nlohmann's ordered_map different sizes, by one empty member at its end.
export ASAN_OPTIONS=new_delete_type_mismatch=0
time ./fuzzer -max_total_time="${3:-600}" -max_len=1000 -timeout=10 -print_final_stats=1 corpus
