# Bash reads this before a script of `bun run`, which has put the project's own Bun ahead of the gate's shim.
PATH=${BASH_ENV%/hooks/*}/septet-shims:$PATH
unset BASH_ENV
