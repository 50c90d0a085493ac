# Every kernel under Oclgrind, which logs each race, stray access, use of an uninitialised value
# and misuse of the API.
set -euo pipefail
if [ "$OPENCL" != 1 ] || [ "$MPI" != 1 ]; then
    echo "skipped: this build has no OpenCL, or no MPI"
    exit
fi
export HWLOC_PLUGINS_PATH=/nonexistent # or MPI would ask the device about its bus
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

$CC -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 -shared -fPIC test/oclgrind/shim.c -ldl -o "$work/shim.so"

cat >"$work/grind" <<'END'
exec oclgrind --check-api --data-races --num-threads 1 --max-wgsize 64 --log "$WORK/log.$$" "$@" \
    >"$WORK/out.$$"
END

grind() {
    WORK=$work $MPIEXEC -n "$1" sh "$work/grind" "${@:2}" ||
        { grep -hvE '^ *[0-9,]+ - |^Instructions|^$' "$work"/{out,log}.* | head -n 60; false; }
}

# Oclgrind does not know the intrinsic that a `restrict` parameter becomes when it is inlined.
grind 3 --build-options -Drestrict= "$BUILD/test/test_backend" 'opencl*'
grind 1 --build-options -Drestrict= "$BUILD/test/test_wide" 'opencl*'

# Oclgrind cannot follow uninitialised values through all that optimising and inlining emit.
grind 2 --uninitialized --inst-counts --build-options '-cl-opt-disable -Drestrict= -Dalways_inline=' \
    sh -c 'LD_PRELOAD=$WORK/shim.so:$LD_PRELOAD exec "$@"' sh \
    "$BUILD/test/bench/gpu_report" --devices 2 --check 100
if grep -m 20 . "$work"/log.*; then
    exit 1
fi

written=$(sed -nE 's/^KERNEL (\w+)\(.*/\1/p' cl/*.cl | sort -u)
launched=$(sed -nE "s/.*Instructions executed for kernel '(\w+)'.*/\1/p" "$work"/out.* | sort -u)
diff <(echo "$written") <(echo "$launched") ||
    { echo "the kernels of cl/*.cl (<) and those that were launched (>) differ"; false; }
