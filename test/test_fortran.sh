# The Fortran module works: from its source, built, and installed.
set -euo pipefail

if [ -z "$FORTRAN_COMPILE" ]; then
    echo "skipped: there is no Fortran compiler"
    exit
fi
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
make -s install PREFIX="$work/prefix" LIBDIR="$work/prefix/lib" INCLUDEDIR="$work/prefix/include" \
    BINDIR="$work/prefix/bin" FMODDIR="$work/prefix/modules" DESTDIR= >/dev/null
export PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig LD_LIBRARY_PATH=$work/prefix/lib:${LD_LIBRARY_PATH:-}
model="$root/test/fortran/chain.f90 $root/test/fortran/forms.f90 $root/test/fortran/motions.f90"
# A host's debug build checks bounds and traps on bad arithmetic.
checks='-O0 -fcheck=all,no-array-temps -ffpe-trap=zero,overflow'

if readelf -d "$work/prefix/lib/libsaamg.so" | grep 'NEEDED.*fort'; then
    echo "libsaamg.so needs a Fortran runtime" >&2
    exit 1
fi

# The installed source, in a serial host whose default integers have 64 bits.
mkdir "$work/source" && cd "$work/source"
$FORTRAN_COMPILE $checks -fdefault-integer-8 "$(pkg-config --variable=sourcedir saamg-fortran)/saamg.f90" \
    $model "$root/test/fortran/serial.f90" $FORTRAN_LIBS -o serial
./serial
if [ "$MPI" != 1 ]; then
    echo "skipped: the programs that need MPI"
    exit
fi

mkdir "$work/built" && cd "$work/built"
built=$(pkg-config --cflags --libs saamg-fortran)
$FORTRAN_COMPILE $checks $model "$root/test/fortran/calls.f90" $built -o calls
$FORTRAN_COMPILE "$root/examples/cantilever.f90" $built -o cantilever
for ranks in 1 2; do
    mkdir "files $ranks"
    $MPIEXEC -n $ranks ./calls "files $ranks"
done
# The example fails by itself if it is off beam theory.
$MPIEXEC -n 2 ./cantilever | tee report
grep -q '^tip drop and draw-back  *0\.30' report
