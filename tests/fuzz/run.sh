#!/usr/bin/env bash
# Builds fuzzers, and runs each on one core.
# Usage: tests/fuzz/run.sh expression|payload|sparkplug|request|log|all FOLDER [SECONDS]    (default: 600)
# The readers under test are compiled anew with coverage and sanitizers; the rest comes from the
# libraries in build/. Each one's corpus and findings stay in FOLDER/NAME.
set -euo pipefail

top=$(realpath "$(dirname "$0")/../..")
target=${1:?name a fuzzer}
mkdir -p "${2:?give a folder to work in}"
work=$(realpath "$2")
seconds=${3:-600}
cd "$top"
tools/setup.sh deploy/packages-fuzz.txt

if [[ $target == all ]]; then
  printf '%s\n' request log expression payload sparkplug |
    xargs -P "$(nproc)" -I NAME tests/fuzz/run.sh NAME "$work" "$seconds"
  exit
fi

case $target in
  expression)
    sources=(sim_core/equations/{syntax,graph,model}/*.cpp sim_core/units/*.cpp)
    # shellcheck disable=SC2016 # The backticks belong to the expressions.
    seeds=('if(s > 0 and not u < 1, R(s), -k^2)' 's(t - k) + y(t^2)' 'C_xx - s*C_x + x'
      'C[0.5] + C_x[s] + `C.1`' 'clamp(min(u, 2, 3e1), hour, atan2(pi, 1)) or t != k')
    ;;
  payload)
    sources=(ingest/{payload,topics,clocks}/*.cpp)
    seeds=('p/m\n{"v": -1.5e3, "id": 7, "timestamp": "2026-03-01T10:00:00.12+01:00"}' 'p/m\nON'
      'p/m\n[{"v": "failed", "id": "\\u00e9", "timestamp": "25/3/2026 1:30 PM"}, {"v": null}]'
      'p/m\n{"a": [{"id": "tag-1", "q": true, "v": "85"}], "m": {"v": 1}, "timestamp": 1.7e12}'
      'p/m\n[{"bn": "a:", "bt": 1.7e9, "bv": 1, "n": "v", "v": 2}, {"n": "w", "t": -1, "s": 3}]'
      'p/m\nm,id=a\\\\ b v=1i,s="x y",b=T 1772359200000000000\n# c\nm v=2.5')
    ;;
  sparkplug)
    sources=(ingest/sparkplug/*.cpp ingest/payload/{decoder,metric_reader,source}.cpp)
    seeds=('\x0f\x12\x0b\x0a\x01v\x10\x01\x20\x01\x50\xfb\x01\x18\x011\x0f\x12\x0b\x10\x01\x69abcdefg\x40\x18\x02'
      '\x11\x12\x0f\x0a\x01m\x92\x01\x09\x12\x07\x0a\x01v\x7a\x02on6\x0d\x12\x0b\x0a\x05bdSeq\x20\x04\x58\x01'
      '\x1a\x12\x18\x0a\x01v\x70\x01\x4a\x11\x0a\x07Quality\x12\x06\x08\x03\x18\xc0\x81\x00'
      '\x1e\x22\x12SPBV1.0_COMPRESSED\x2a\x08\x78\x9c\x03\x00\x00\x00\x00\x01')
    ;;
  request)
    sources=(service/{requests/requests,requests/request_fields,forecast/{question,{plan,advice}_request}}.cpp
      ingest/clocks/{stamp,written_date}.cpp sim_core/equations/syntax/*.cpp)
    seeds=('{"token": [1, {"a": "b"}]}' '{"values": {"b": 5e-4, "speed": 3}}' '{"reset": true}'
      '{"from": "2026-03-01T10:00:00Z", "to": 1772359201, "step": "5ms"}'
      '{"horizon": "60s", "step": 1, "members": 5, "seed": 1, "watch": {"f": "speed > 250"}}'
      '{"until": 1772359260, "deadline": "1s", "plan": [{"after": 1, "values": {"voltage": 1}}]}'
      '{"horizon": "1min", "plan": [{"at": "2026-03-01T10:00:09Z", "values": {"R": 1}}]}'
      '{"horizon": 9, "plan": [{"after": 0, "values": {"voltage": "9*(speed < 5)", "R": {"value": 1, "sd": 1}}}]}'
      '{"horizon": 9, "choose": {"voltage": {"min": 0, "max": 9, "every": 3}, "R": {"values": [1, 2]}}, "minimize": "b"}'
      '{"horizon": 9, "choose": {"R": {"to": 2, "between": [0, 5]}}, "require": {"a": {"holds": "speed > 1", "from": 8}}}')
    ;;
  log)
    sources=(ingest/logs/{.,time}/*.cpp ingest/clocks/{stamp,written_date}.cpp)
    seeds=('time,v,id\n0,1.5,a\n1e-3,nan,"b ""c"""\n' 'date\ttime\tv\n3/25/26\t1:30 PM\t1,000.5\n'
      'sep=;\r\n# title\r\ntimestamp;id;v\r\n;;[V]\r\n01.03.2026 10:00;a;1.000,5\r\n'
      '{"tst":"2026-03-01T10:00:00.12Z+0000","topic":"a","retain":0,"payload":"{\\"v\\":1}"}\n'
      '{"tst":1772359200,"topic":"a/b","qos":1,"payload":{"v":[1,null]}}\n{"tst"')
    ;;
  *) echo "there is no fuzzer named $target" >&2 && exit 2 ;;
esac

folder=$work/$target
mkdir -p "$folder/corpus"
# An input's first byte chooses among the target's variants.
for first in {0..7}; do
  for i in "${!seeds[@]}"; do
    printf '%s%b' "$first" "${seeds[i]}" >"$folder/corpus/seed-$first-$i"
  done
done

# The libraries' batches hold the readers too, and the linker takes the first of each definition.
printf '#include "%s"\n' sim_core/base/{text,time}.cpp "${sources[@]}" >"$folder/readers.cpp"
# A short run is over sooner without optimisation.
optimisation=$( ((seconds < 60)) && echo -O0 || echo -O1)
clang++-22 -std=c++20 "$optimisation" -fsanitize=fuzzer,address,undefined -I . -w \
  -fno-sanitize-recover=all "tests/fuzz/${target}_fuzzer.cpp" "$folder/readers.cpp" \
  -o "$folder/fuzzer" -Wl,--allow-multiple-definition build/service/libtwind_service.a \
  build/estimation/libtwind_estimation.a build/ingest/libtwind_ingest.a \
  build/sim_core/libtwind_sim_core.a build/tools/libtwind_process.a -lfmt -lspdlog -ltomlplusplus \
  -ludunits2 -lzip -lpugixml -lnlopt -lcsv -lz -labsl_{strings,time,time_zone,civil_time,int128,throw_delegate,hash,raw_hash_set}
cd "$folder"
# GCC and Clang give nlohmann's ordered_map different sizes, by one empty member at its end.
export ASAN_OPTIONS=new_delete_type_mismatch=0
if ! ./fuzzer -max_total_time="$seconds" -max_len=1000 -timeout=10 corpus 2>log; then
  tail -n 80 log
  exit 1
fi
echo "$target: $(grep '^Done' log)"
