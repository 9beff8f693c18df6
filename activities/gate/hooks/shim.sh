#!/bin/sh
# Stands first on a test command's PATH under the name of a toolchain's program, and makes that program report.
bin=${0%/*}
name=${0##*/}
run=${bin%/*}
rest=${PATH#*"$bin":}
program=$(PATH=$rest command -v "$name")

# A version manager may hand the call back to the first program on PATH, which is this one again.
[ "$SEPTET_SHIM" = "$$ $name" ] && PATH=$rest
export SEPTET_SHIM="$$ $name"
[ -z "$SEPTET_REPORTING" ] && exec "$program" "$@"

# Runs the program with its output kept as a report of the given kind. The exit file marks the end of the run.
record() {
  report=$(mktemp "$run/reports/XXXXXX") && mv "$report" "$report.$1" && report=$report.$1
  shift
  unset SEPTET_REPORTING
  { "$program" "$@" 2>&1; echo $? >"$report.exit"; } | tee "$report"
  exit "$(cat "$report.exit")"
}

case $name:$1 in
go:test)
  shift
  GOFLAGS="$("$program" env GOFLAGS) -count=1"
  export GOFLAGS
  record go test -json "$@"
  ;;
cargo:*)
  testing=
  for arg; do
    shift
    case $testing:$arg in
    :test | :t) testing=1 && set -- "$@" test --no-fail-fast ;;
    *:-q | *:--quiet | 1:--no-fail-fast | 1:--nocapture | 1:--no-capture) ;;
    *) set -- "$@" "$arg" ;;
    esac
  done
  [ -n "$testing" ] && record cargo "$@"
  ;;
# A script that sets these variables for itself would otherwise drop the gate's part of them.
node:*)
  case $NODE_OPTIONS in *"$SEPTET_REPORTING"*) ;; *) export NODE_OPTIONS="$SEPTET_REPORTING $NODE_OPTIONS" ;; esac
  ;;
py* | uv:*)
  export PYTHONPATH="$run/hooks${PYTHONPATH:+:$PYTHONPATH}"
  ;;
esac
exec "$program" "$@"
