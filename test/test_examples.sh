# The examples give the answers that theory does.
set -euo pipefail

fail() {
    echo "$*" >&2
    exit 1
}

answer=$("$BUILD/examples/first_solve")
[ "$answer" = "u = 1 2 3" ] || fail "first_solve printed: $answer"

# It fails by itself if its peak or its energy is off.
report=$("$BUILD/examples/frame") || fail "$report"
grep -qE '^peak sway .* (1\.9|2\.0)[0-9] times the static' <<<"$report" || fail "$report"

# So does this, if its tip is off beam theory or its tie does not carry the load.
report=$("$BUILD/examples/tied") || fail "$report"
grep -qE '^tie force +10\.000 kN' <<<"$report" || fail "$report"

# Six linear elements through the depth are about 2% too stiff.
for ranks in 1 3; do
    report=$($MPIEXEC -n $ranks "$BUILD/examples/cantilever" 9000)
    grep -q "^8967 unknowns, $ranks ranks, [1-9] levels" <<<"$report" || fail "$report"
    tips[ranks]=$(awk '$1 + 0 > 0 && NF == 8 && $5 <= 40 && $7 > 0.97 * $8 && $7 < $8 { print $7, $8 }' \
        <<<"$report" | xargs)
    [[ ${tips[ranks]} = *' 0.10000 '*' 0.16667 '*' 0.25000' ]] || fail "$report"
done
[ "${tips[1]}" = "${tips[3]}" ] || fail "one rank gave ${tips[1]}, and three ${tips[3]}"

# That one is small enough for a factor. At the default size it takes multigrid.
report=$("$BUILD/examples/cantilever")
grep -q "^95175 unknowns, 1 ranks, [2-9] levels" <<<"$report" || fail "$report"

status=0
$MPIEXEC -n 1 "$BUILD/examples/cantilever" many 2>/dev/null || status=$?
[ $status = 2 ] || fail "a bad size gave the status $status"
