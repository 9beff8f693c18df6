#!/bin/sh
# Stands first on a test command's PATH under the name of a toolchain's program, and makes that program report.
bin=${0%/*}
name=${0##*/}
run=${bin%/*}

# Takes a piece out of a variable, with the separator beside it.
remove() {
  eval "value=\$3\${$1}\$3"
  while case $value in *"$3$2$3"*) ;; *) false ;; esac do value=${value%%"$3$2$3"*}$3${value#*"$3$2$3"}; done
  value=${value#"$3"}
  value=${value%"$3"}
  if [ -n "$value" ]; then export "$1=$value"; else unset "$1"; fi
}

rest=$(PATH=${PATH#*"$bin":} && remove PATH "$bin" : && printf %s "$PATH")
program=$(PATH=$rest command -v "$name") || { echo "$name: not found" >&2 && exit 127; }
read -r preload <"$run/preload"

# A version manager may hand the call back to the first program on PATH, which is this one again.
[ "$SEPTET_SHIM" = "$$ $name" ] && PATH=$rest
export SEPTET_SHIM="$$ $name" _="$program"

# Names a report of the given kind, and takes the gate out of the tests' sight.
begin() {
  report=$(mktemp "$run/reports/XXXXXX") && mv "$report" "$report.$1" && report=$report.$1
  printf %s "$(pwd -P)" >"$report.cwd"
  remove PATH "$bin" :
  remove PYTHONPATH "$run/hooks" :
  remove NODE_OPTIONS "$preload" ' '
  unset SEPTET_SHIM
}

# Runs the program with its output kept as the report. The exit file marks the end of the run.
record() {
  { "$program" "$@" 2>&1; echo $? >"$report.exit"; } | tee "$report" | grep -av --line-buffered '^{"reason":'
  exit "$(cat "$report.exit")"
}

case $name in
go)
  # Go takes -C only as its first flag, where -json is about to go.
  folder=
  case "$1 $2" in
  "-C "*) [ "$3" = test ] && folder=$2 && shift 2 ;;
  -C=*" test") folder=${1#-C=} && shift ;;
  "test -C") folder=$3 && shift 3 && set -- test "$@" ;;
  "test -C="*) folder=${2#-C=} && shift 2 && set -- test "$@" ;;
  esac
  [ -z "$folder" ] || CDPATH= cd -- "$folder" || exit 2
  if [ "$1" = test ]; then
    shift
    begin go
    GOFLAGS="$("$program" env GOFLAGS) -count=1"
    export GOFLAGS
    record test -json "$@"
  fi
  ;;
cargo)
  for arg; do case $arg in [+-]*) ;; *) break ;; esac done
  if [ "$arg" = test ] || [ "$arg" = t ]; then
    # Only Cargo's own messages tell which crate a test binary belongs to.
    case $* in *--message-format*) format= ;; *) format=--message-format=json-render-diagnostics ;; esac
    testing=
    for arg; do
      shift
      case $testing:$arg in
      :test | :t) testing=1 && set -- "$@" test --no-fail-fast $format ;;
      *:-q | *:--quiet | *:-v | *:-vv | *:--verbose | 1:--no-fail-fast | 1:--nocapture | 1:--no-capture) ;;
      *) set -- "$@" "$arg" ;;
      esac
    done
    # A quiet or a verbose Cargo does not announce each test binary in the usual words.
    export CARGO_TERM_QUIET=false CARGO_TERM_VERBOSE=false
    begin cargo
    record "$@"
  fi
  ;;
bun)
  for arg; do case $arg in -*) ;; *) break ;; esac done
  if [ "$arg" = test ]; then
    begin bun
    exec "$program" "$@" --reporter=junit --reporter-outfile="$report"
  fi
  if [ "$arg" = run ] && [ -z "$BASH_ENV" ] && command -v bash >/dev/null; then
    export BASH_ENV="$run/hooks/bun-script.sh"
    # Bun would name the shim in $NODE, where tests find it.
    remove PATH "$bin" :
  fi
  ;;
# A script that sets these variables for itself would otherwise drop the gate's part of them.
node)
  case $NODE_OPTIONS in *"$preload"*) ;; *) export NODE_OPTIONS="${NODE_OPTIONS:+$NODE_OPTIONS }$preload" ;; esac
  ;;
*)
  remove PYTHONPATH "$run/hooks" :
  export PYTHONPATH="$run/hooks${PYTHONPATH:+:$PYTHONPATH}"
  ;;
esac
exec "$program" "$@"
