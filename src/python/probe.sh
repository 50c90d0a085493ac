# probe.sh HEADER FUNCTION LIBRARIES...: succeeds if $CC can put the function into a shared library,
# and a program can then load that.
set -eu
header=$1 function=$2
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
exec 2>/dev/null

printf '#include <%s>\nvoid *probe(void) { return (void *)%s; }\n' "$header" "$function" >"$work/probe.c"
printf 'void *probe(void);\nint main(void) { return !probe(); }\n' >"$work/main.c"
$CC -shared -fPIC "$work/probe.c" "$@" -o "$work/probe.so"
$CC "$work/main.c" "$work/probe.so" -o "$work/main"
"$work/main"
