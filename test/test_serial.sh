# MPI=0 METIS=0 OPENCL=0 builds, installs and solves with a C compiler and zlib alone.
set -euo pipefail
unset MAKEFLAGS
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix=$work/prefix

fail() {
    echo "$*" >&2
    exit 1
}

mkdir -p "$work/absent/CL"
for header in mpi.h metis.h CL/cl.h; do
    echo "#error $header is not there" >"$work/absent/$header"
done
make -s -j2 install MPI=0 METIS=0 OPENCL=0 MPICC=false FC=false CXX=false CFLAGS=-O0 \
    CPPFLAGS="-I$work/absent" BUILD="$work/build" OUT="$work/lib" DESTDIR= PREFIX="$prefix" \
    BINDIR="$prefix/bin" LIBDIR="$prefix/lib" INCLUDEDIR="$prefix/include"

cmp include/saamg.h "$prefix/include/saamg.h"
[ ! -e "$prefix/include/saamg_mpi.h" ] || fail "saamg_mpi.h was installed"
! readelf -d "$prefix/lib/libsaamg.so" "$prefix/bin/saamg" | grep NEEDED |
    grep -Ev '\[(lib(c|m|z|g?omp)\.so|ld-)' || fail "more than zlib and the compiler's libraries is needed"
OUT=$prefix/lib HEADERS="include/saamg.h include/saamg_opencl.h" MPI_CFLAGS= bash test/test_abi.sh

examples=$PWD/examples
cd "$work"
for static in 0 1; do
    PKG_CONFIG_PATH=$prefix/lib/pkgconfig make -s -B -f "$examples/Makefile" STATIC=$static
    [ "$(./first_solve)" = "u = 1 2 3" ] || fail "first_solve is wrong"
done

# A membrane of 40 by 40 nodes. The load is K times ones.
awk -v m=40 'BEGIN {
    print "%%MatrixMarket matrix coordinate real symmetric\n" m * m, m * m, 3 * m * m - 2 * m
    for (k = 1; k <= m * m; k++) {
        print k, k, 4
        if (k % m != 1) print k, k - 1, -1
        if (k > m) print k, k - m, -1
    }
}' >K.mtx
"$prefix/bin/saamg" solve K.mtx --block 1 --set method=amg --set threads=2 --out u.mtx --json >report
grep -q '"levels": [2-9]' report || fail "no hierarchy: $(cat report)"
awk 'NR > 2 { good += ($1 - 1) ^ 2 < 1e-10 } END { exit good != 1600 }' u.mtx || fail "u is wrong"

for words in devices "solve K.mtx --block 1 --set backend=opencl"; do
    ! "$prefix/bin/saamg" $words 2>message || fail "$words succeeded"
    grep -q 'built with OPENCL=0' message || fail "$words said: $(cat message)"
done
