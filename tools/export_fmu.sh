#!/usr/bin/env bash
# Exports examples/modelica/Motor.mo as FOLDER/Motor.fmu, unless that is there.
# Usage: tools/export_fmu.sh FOLDER
# TWIND_MODELICA names a conda environment with OpenModelica and FMPy (default: FOLDER/modelica).
# If it is missing, micromamba makes it.
set -euo pipefail
top=$(dirname "$(dirname "$(readlink -f "$0")")")
folder=$(realpath -m "${1:?name a folder for the FMU}")
modelica=$(realpath -m "${TWIND_MODELICA:-$folder/modelica}")

[[ -d $modelica ]] ||
  micromamba create -y -q -p "$modelica" -c conda-forge omcompiler fmpy-base filterpy scipy
[[ ! -f $folder/Motor.fmu ]] || exit 0

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$top"/examples/modelica/* "$scratch"
env -C "$scratch" micromamba run -p "$modelica" omc export.mos
install -D "$scratch/Motor.fmu" "$folder/Motor.fmu"
