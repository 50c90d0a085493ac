# The three structures have one compliance however they are solved, and their supports carry the load.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
    echo "$*" >&2
    exit 1
}

run() {
    label="$*"
    $MPIEXEC -n "$1" "$BUILD/examples/structures" "${@:2}" --json >"$work/report" || fail "$label failed"
}

figure() {
    sed -n "s/^  \"$1\": //p" "$work/report" | tr -d '[],'
}

# near WHAT FOUND EXPECTED TOLERANCE: relative, on lists of numbers.
near() {
    awk -v a="$2" -v b="$3" -v tolerance="$4" 'BEGIN {
        n = split(a, x); if (n != split(b, y) || !n) exit 1
        for (k = 1; k <= n; k++) { error += (x[k] - y[k]) ^ 2; size += y[k] ^ 2 }
        exit !(error < tolerance ^ 2 * size) }' || fail "$label: the $1 is $2, not $3"
}

agrees() {
    [ "$METIS" = 1 ] || [ "$1" = 1 ] || return 0
    run "$1" "$name" --div 1 --set method=amg --set coarse_size=100 "${@:2}"
    near compliance "$(figure compliance)" "$compliance" 1e-6
    near reaction "$(figure reaction)" "$reaction" 1e-6
}

refused() {
    local status=0
    $MPIEXEC -n 1 "$BUILD/examples/structures" "${@:3}" >/dev/null 2>"$work/message" || status=$?
    [ $status = "$1" ] && grep -q -- "$2" "$work/message" || fail "${*:3} gave $status: $(cat "$work/message")"
}

# The water pushes with 490.5 kN a metre on the dam's half chord of 25 m and its rise of 5 m.
declare -A reactions=([beam]='0 1e5 0' [dam]='12262500 0 2452500' [lbeam]='0 0 1e4')
for name in beam dam lbeam; do
    run 1 $name --div 1
    compliance=$(figure compliance) reaction=$(figure reaction)
    near reaction "$reaction" "${reactions[$name]}" 1e-3
    near load "$(figure load | awk '{ printf "%.17g %.17g %.17g", -$1, -$2, -$3 }')" "$reaction" 1e-6
    agrees 1 --matrix-free
    agrees 2 --set partition=metis
    agrees 3 --matrix-free
    agrees 4
    [ "$OPENCL" = 0 ] || agrees 1 --set backend=opencl
done
[ "$OPENCL" = 0 ] || agrees 2 --set backend=opencl --matrix-free

# Refinement softens the solids towards their limits, which were extrapolated from finer meshes.
run 1 dam --div 4
near compliance "$(figure compliance)" 910 0.07
run 1 lbeam --div 4 --vtk "$work/lbeam.vtk"
near compliance "$(figure compliance)" 5.779 0.02

# Each array has its size: 6 words a node, and 9 + 1 + 1 + 1 an element.
nodes=$(($(figure dofs) / 3)) elements=$(figure elements)
grep -aqx "POINTS $nodes float" "$work/lbeam.vtk" && grep -aqx "rank 1 $elements int" "$work/lbeam.vtk" ||
    fail "the VTK file lacks a heading"
text=$(($(wc -c <"$work/lbeam.vtk") - 4 * (6 * nodes + 12 * elements)))
[ $text -gt 250 ] && [ $text -lt 320 ] || fail "the VTK file has $text bytes beside its arrays"

# The ranks share nodes, whose lumped masses add up.
run 1 lbeam --div 1 --modes 3
frequencies=$(figure frequencies)
run $((1 + 2 * METIS)) lbeam --div 1 --modes 3 --matrix-free --vtk "$work/modes.vtk"
near frequencies "$(figure frequencies)" "$frequencies" 1e-6
grep -aqx "mode_3 3 $(($(figure dofs) / 3)) float" "$work/modes.vtk" || fail "the VTK file lacks a mode"

refused 2 'no structure' bridge --div 1
refused 2 'from 1 to' dam --div 0
refused 2 rtol dam --div 1 --set rtoll=1
refused 2 'cannot open' dam --div 1 --vtk "$work/absent/dam.vtk"
refused 2 matrix-free dam --div 1 --matrix-free --set partition=metis
refused 1 max_iterations dam --div 1 --set method=jacobi --set max_iterations=1
