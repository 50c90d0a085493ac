#!/usr/bin/env bash
# The saamg command, from its files to its output and exit status.
set -eu
saamg=$(realpath "$BUILD/bin/saamg")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
    echo "line ${BASH_LINENO[-2]}: $*"
    cat out err
    exit 1
}

# run RANKS STATUS WORDS...: leaves the two streams in out and err.
run() {
    local launcher="$MPIEXEC -n $1" expected=$2 status=0
    [ "$1" != 1 ] || launcher=
    shift 2
    $launcher "$saamg" "$@" >out 2>err </dev/null || status=$?
    [ $status = "$expected" ] || fail "exit status $status, not $expected"
}

has() {
    grep -Eq -- "$2" "$1" || fail "$1 lacks: $2"
}

# refused RANKS PATTERN WORDS...
refused() {
    run "$1" 2 "${@:3}"
    has err "^saamg: .*$2"
    [ "$(grep -c '^saamg: ' err)" = 1 ] && [ ! -s out ] || fail "more than one message"
    ! grep -Eq 'SAAMG_|saamg_' err || fail "a name from the C interface"
}

field() {
    sed -n "s/^  \"$1\": \(.*[^,]\),\{0,1\}\$/\1/p" out
}

is() {
    [ "$(field "$1")" = "$2" ] || fail "$1 is $(field "$1"), not $2"
}

one_object() {
    local value='(null|true|false|-?[0-9][-+.e0-9]*|"([^"\\]|\\["\\u])*")'
    [ "$(sed -n '1p;$p' out | tr -d '\n')" = '{}' ] || fail "not one object"
    ! sed '1d;$d' out | grep -Ev "^  \"[a-z_0-9]+\": ($value|\[($value(, $value)*)?\]),?\$" ||
        fail "not JSON"
}

same() {
    paste "$1" "$2" | awk 'NR > 2 { d += ($1 - $2) ^ 2; s += $2 ^ 2; bad += NF != 2 }
        END { exit bad || !(s > 0 && d <= 1e-10 * s) }' || fail "$1 differs from $2"
}

# table ROWS COLUMNS: a Matrix Market array of the values on standard input.
table() {
    printf '%%%%MatrixMarket matrix array real general\n%d %d\n' "$1" "$2"
    cat
}

# matrix SYMMETRY ROWS ENTRIES...
matrix() {
    printf '%%%%MatrixMarket matrix coordinate real %s\n%d %d %d\n' "$1" "$2" "$2" $(($# - 2))
    printf '%s\n' "${@:3}"
}

# A braced plane truss of 60 by 9 nodes whose first 9 are pinned and deleted, with two known
# displacements in u.mtx and their loads in f.mtx. The map counts all nodes.
awk -v nx=60 -v ny=9 '
function bar(a, b, dx, dy,    i, j, t) {
    dof[0] = 2 * (a - ny); dof[1] = dof[0] + 1; dof[2] = 2 * (b - ny); dof[3] = dof[2] + 1
    t[0] = -dx; t[1] = -dy; t[2] = dx; t[3] = dy
    for (i = 0; i < 4; i++) for (j = 0; j < 4; j++)
        if (dof[i] >= 0 && dof[j] >= 0) K[dof[i] " " dof[j]] += t[i] * t[j]
}
function begin(file, rows, columns) {
    print "%%MatrixMarket matrix array real general\n" rows, columns >file
}
BEGIN {
    OFMT = "%.17g"; nodes = nx * ny; n = 2 * (nodes - ny)
    for (a = 0; a < nodes; a++) {
        up = a % ny < ny - 1; right = a + ny < nodes
        if (up) bar(a, a + 1, 0, 1)
        if (right) bar(a, a + ny, 1, 0)
        if (up && right) { bar(a, a + ny + 1, 1, 1); bar(a + 1, a + ny, 1, -1) }
    }
    for (k = 0; k < n; k++) { u[k] = 1; u[n + k] = sin(k) }
    for (key in K) {
        split(key, at); f[at[1]] += K[key]; f[n + at[1]] += K[key] * u[n + at[2]]
        if (at[1] >= at[2]) lower[count++] = at[1] + 1 " " at[2] + 1 " " K[key]
    }
    print "%%MatrixMarket matrix coordinate real symmetric\n" n, n, count >"K.mtx"
    for (k = 0; k < count; k++) print lower[k] >"K.mtx"
    begin("u.mtx", n, 2); begin("f.mtx", n, 2); begin("dofs.mtx", n, 2); begin("modes.mtx", n, 3)
    begin("xyz.mtx", n / 2, 2); begin("all.mtx", nodes, 2)
    for (k = 0; k < 2 * n; k++) {
        print u[k] >"u.mtx"; print f[k] >"f.mtx"
        print (k < n ? ny + int(k / 2) + 1 : k % 2 + 1) >"dofs.mtx"
    }
    for (k = 0; k < 2 * nodes; k++) {
        a = k % nodes; x = k < nodes ? int(a / ny) : a % ny
        print x >"all.mtx"; if (a >= ny) print x >"xyz.mtx"
    }
    for (k = 0; k < 3 * n; k++) {
        a = ny + int(k % n / 2)
        print (k < 2 * n ? k % 2 == int(k / n) : k % 2 ? int(a / ny) : -(a % ny)) >"modes.mtx"
    }
}'
n=1062
amg=(--set method=amg --set coarse_size=60 --set rtol=1e-12)

# vector FROM TO: a PETSc vector of the values in an array, as the solution for a unit matrix.
vector() {
    local rows entries
    rows=$(sed -n '2s/ .*//p' "$1")
    mapfile -t entries < <(seq "$rows" | sed 's/.*/& & 1/')
    matrix general "$rows" "${entries[@]}" >unit.mtx
    run 1 0 solve unit.mtx --rhs "$1" --out "$2"
}

# Help
run 2 0 --version
has out '^saamg [0-9]+\.[0-9]+\.[0-9]+$'
[ "$(wc -l <out)" = 1 ] || fail "printed by every rank"
run 1 0 solve --help
has out '^  rtol=1e-8 '
if [ "$OPENCL" = 1 ]; then
    run 1 0 devices
    has out '^0: .'
fi

# Load cases, with the block size and the dimension left to the files
for ranks in 1 3; do
    run $ranks 0 solve K.mtx --rhs f.mtx --coords xyz.mtx --out got.mtx --json "${amg[@]}"
    one_object
    is converged true
    is case_converged '[true, true]'
    is block 2
    is dim 2
    is ranks $ranks
    is near_nullspace '"rigid_body"'
    has out '"level_unknowns": \[[0-9]+, [0-9]+'
    has out '"peak_bytes": [0-9]{7,}'
    same got.mtx u.mtx
done
iterations=$(field iterations)

# For a person; the load is K times ones
run 2 0 solve K.mtx --coords=xyz.mtx --out got.mtx "${amg[@]}"
has out '^Level +Unknowns'
has out 'Solved in [0-9]+ iterations' # after the progress, if the launcher gives a terminal
yes 1 | head -n $n | table $n 1 >ones.mtx
same got.mtx ones.mtx

# A map, or the modes themselves, do what the coordinates did
for given in '--dofs dofs.mtx --coords all.mtx' '--nullspace modes.mtx --block 2'; do
    run 2 0 solve K.mtx --rhs f.mtx $given --out got.mtx --json "${amg[@]}"
    is block 2
    same got.mtx u.mtx
    [ "$(field iterations)" -le $((iterations * 13 / 10 + 2)) ] || fail "too many iterations"
done
is near_nullspace '"given"'
run 1 0 solve K.mtx --dofs dofs.mtx --json
is block 2
run 1 0 solve K.mtx --json
is block 1

# PETSc vectors: two loads, and coordinates node by node, which here fit 2D and 3D alike
vector f.mtx f.petsc
awk -v half=$((n / 2)) 'NR > 2 { v[NR - 3] = $1 }
    END { for (k = 0; k < half; k++) print v[k] "\n" v[half + k] }' xyz.mtx | table $n 1 >flat.mtx
vector flat.mtx xyz.petsc
refused 2 'fits both --block 2 --dim 2 and --block 3 --dim 3' solve K.mtx --coords xyz.petsc
run 2 0 solve K.mtx --rhs f.petsc --coords xyz.petsc --dim 2 --out got.mtx --json "${amg[@]}"
is block 2
same got.mtx u.mtx

# A PETSc file of a matrix and then its loads; the matrix is 2 times the unit one
integers() {
    printf '%b' "$(printf '%08x' "$@" | sed 's/../\\x&/g')"
}
integers 1211216 $n $n $n $(yes 1 | head -n $n) $(seq 0 $((n - 1))) \
    $(yes $((0x40000000)) 0 | head -n $n) >twice.petsc
cat twice.petsc f.petsc >system.petsc
awk 'NR > 2 { $1 /= 2 } 1' CONVFMT=%.17g f.mtx >halves.mtx
run 2 0 solve system.petsc --rhs system.petsc --out got.mtx --json
is cases 2
same got.mtx halves.mtx
refused 2 'is the matrix itself, and no vector follows' solve twice.petsc --rhs ./twice.petsc
refused 1 'is the matrix itself' solve K.mtx --nullspace K.mtx

# Gzipped triplets of one triangle, and tables with no banner
columns() {
    awk -v OFS="$2" 'NR == 2 { rows = $1 } NR > 2 { v[NR - 3] = $1 }
        END { for (k = 0; k < rows; k++) print v[k], v[rows + k] }' "$1"
}
sed 1,2d K.mtx | gzip >K.txt.gz
columns f.mtx ';' >f.csv
columns dofs.mtx , >dofs.csv
{ echo x,y && columns all.mtx ,; } >all.csv
run 2 0 solve K.txt.gz --rhs f.csv --dofs dofs.csv --coords all.csv --out got.mtx "${amg[@]}"
same got.mtx u.mtx

# The peak is the command's own, whatever its process held before
run 1 0 solve K.mtx --json
alone=$(field peak_bytes)
(printf -v _ballast '%*s' $((alone + 60000000)) '' && exec "$saamg" solve K.mtx --json) >out
[ "$(field peak_bytes)" -lt $((alone + 30000000)) ] || fail "the parent's peak"

# Not solved
{ sed -n "3,$((n + 2))p" f.mtx && yes 0 | head -n $n; } | table $n 2 >mixed.mtx
run 2 1 solve K.mtx --rhs mixed.mtx --out last.mtx --json "${amg[@]}" --set max_iterations=1
is converged false
is case_reason '["max_iterations", "tolerance"]'
[ -s last.mtx ] || fail "the last iterate is missing"
printf '1\n0\n' | table 2 1 >pull.mtx
matrix symmetric 2 '1 1 1' '2 1 2' '2 2 1' >indefinite.mtx
run 2 1 solve indefinite.mtx --rhs pull.mtx --out none.mtx --json
one_object
is reason '"indefinite"'
matrix symmetric 2 '1 1 1' '2 1 -1' '2 2 1' >loose.mtx
run 1 1 solve loose.mtx --rhs pull.mtx --out none.mtx
has err '^saamg: .'
[ ! -e none.mtx ] || fail "a solution of nothing"

# Kinds: a refusal names the flag, under which the same files are solved
run 1 1 solve indefinite.mtx --rhs pull.mtx
has err 'say --kind indefinite'
run 2 0 solve indefinite.mtx --kind indefinite --out got.mtx --rhs pull.mtx
has out '^The matrix is not positive definite'
printf '%s\n' -0.333333333 0.666666667 | table 2 1 >expected.mtx
same got.mtx expected.mtx
matrix general 2 '1 1 2' '1 2 1' '2 1 -1' '2 2 2' >friction.mtx
refused 1 'not symmetric.*--kind general' solve friction.mtx
run 2 0 solve friction.mtx --kind=general --rhs pull.mtx --out got.mtx
has out '^Krylov method fgmres'
printf '%s\n' 0.4 0.2 | table 2 1 >expected.mtx
same got.mtx expected.mtx

# Constraints, beside K and inside it. Four springs to the ground are tied by u1 - u3 = 1 and
# u2 = 2, and the second load case is zero.
matrix symmetric 4 '1 1 2' '2 2 2' '3 3 2' '4 4 2' >springs.mtx
printf '%s\n' '1 1 1' '1 3 -1' '2 2 1' >C.txt
printf '%s\n' 1 2 >g.txt
printf '%s\n' 10 0 0 14 0 0 0 0 | table 4 2 >loads.mtx
printf '%s\n' 3 2 2 7 0.5 2 -0.5 0 | table 4 2 >expected.mtx
printf '%s\n' 4 -4 -1 -4 | table 2 2 >forces.mtx
tied=(solve springs.mtx --rhs loads.mtx --constraints C.txt)
for ranks in 1 3; do
    run $ranks 0 "${tied[@]}" --gaps g.txt --out got.mtx --multipliers lambda.mtx
    has out '^Constraints: 2 slaves eliminated, 0 rows projected'
    same got.mtx expected.mtx
    same lambda.mtx forces.mtx
done
matrix symmetric 6 '1 1 2' '2 2 2' '3 3 2' '4 4 2' '5 1 1' '5 3 -1' '6 2 1' >saddle.mtx
printf '%s\n' 10 0 0 14 1 2 | table 6 1 >saddle_f.mtx
printf '%s\n' '1 1' '1 2' '2 1' '2 2' '0 0' '0 0' >saddle_dofs.txt
printf '%s\n' '0 0' '1 0' >two_nodes.txt
printf '%s\n' 3 2 2 7 4 -4 | table 6 1 >expected.mtx
run 2 0 solve saddle.mtx --kind indefinite --rhs saddle_f.mtx --dofs saddle_dofs.txt \
    --coords two_nodes.txt --out got.mtx --json
one_object
is block 2
is slaves 4
is projected_rows 0
same got.mtx expected.mtx
sed '5s/.*/3 0/' saddle_dofs.txt >half.txt
refused 2 'half.txt: row 5 has one 0' solve saddle.mtx --dofs half.txt
refused 1 'column for each of the 4 unknowns' solve springs.mtx --constraints saddle.mtx
refused 2 'one column for the 2 rows of C.txt' "${tied[@]}" --gaps forces.mtx
refused 1 '--multipliers loads.mtx is the input' "${tied[@]}" --multipliers loads.mtx
refused 1 '--multipliers lambda.txt: the name must end' "${tied[@]}" --multipliers lambda.txt
refused 2 'are the same file' "${tied[@]}" --out new.mtx --multipliers "$PWD/new.mtx"

# Bad usage
refused 1 'definite, indefinite or general, not "saddle"' solve K.mtx --kind saddle
refused 1 '--gaps needs --constraints' solve K.mtx --gaps g.txt
refused 1 '--multipliers needs --constraints' solve K.mtx --multipliers lambda.mtx
refused 2 'expected "solve'
refused 1 'needs a matrix' solve
refused 2 'unknown flag "--rsh"' solve K.mtx --rsh f.mtx
refused 1 '--rhs needs a value' solve K.mtx --rhs
refused 1 'second matrix' solve K.mtx f.mtx
refused 1 'given twice' solve K.mtx --rhs f.mtx --rhs u.mtx
refused 1 'from 1 to 12' solve K.mtx --block 2x
refused 1 'KEY=VALUE' solve K.mtx --set rtol
refused 1 'did you mean "rtol"' solve K.mtx --set rtoll=1
refused 1 'must end in' solve K.mtx --out u.txt
refused 2 'cannot write in its folder' solve K.mtx --out absent/u.mtx

# No output may be an input
mkdir below
ln -s f.mtx soft.mtx
ln f.mtx hard.mtx
before=$(cksum K.mtx f.mtx)
refused 2 '--out K.mtx is the input K.mtx' solve K.mtx --out K.mtx
for spelling in ./f.mtx below/../f.mtx "$PWD/f.mtx" soft.mtx hard.mtx; do
    refused 1 'is the input f.mtx' solve K.mtx --rhs f.mtx --out "$spelling"
done
for flag in --rhs --coords --dofs --nullspace --constraints '--constraints C.txt --gaps'; do
    refused 1 'is the input soft.mtx' solve absent.mtx $flag soft.mtx --out f.mtx
done
[ "$(cksum K.mtx f.mtx)" = "$before" ] || fail "an input has changed"

# A remedy that was tried in vain is no recovery
awk 'BEGIN { n = 3000; print "%%MatrixMarket matrix coordinate real symmetric"; print n, n, 3 * n - 3
    for (i = 1; i <= n; i++) { s[i] = 1 + 999 * (i % 2); print i, i, 6.000001 * s[i] * s[i]
        if (i > 1) print i, i - 1, -4 * s[i] * s[i - 1]
        if (i > 2) print i, i - 2, s[i] * s[i - 2] } }' OFMT=%.17g >stalls.mtx
run 1 1 solve stalls.mtx --set method=amg --set coarse_size=12 --set max_iterations=100
has out 'tried in vain the remedy'

# Modes. Those of a chain of unit springs between walls, with masses of 2, are 2 sin²(k π / 2 (n + 1)).
awk 'BEGIN { print "%%MatrixMarket matrix coordinate real symmetric\n99 99 197"
    for (i = 1; i <= 99; i++) { print i, i, 2; if (i > 1) print i, i - 1, -1 } }' >chain.mtx
yes 2 | head -n 99 >lumped.txt
matrix general 99 "$(seq 99 | awk '{ print $1, $1, -2 }')" | sed '2s/1$/99/' >pressed.mtx
run 2 0 modes chain.mtx --mass lumped.txt --count 3 --out shapes.mtx
has out '^ +1 +0.0004934396 +0.003535389 '
has shapes.mtx '^99 3$'
run 3 0 modes chain.mtx --geometric pressed.mtx --count 4 --start shapes.mtx --json
one_object
has out '"eigenvalues": \[0.00049343963[0-9]*, 0.0019732715'
yes 1 | head -n $n >ones.txt
run 2 0 modes K.mtx --mass ones.txt --count 12 --coords all.mtx --dofs dofs.mtx
has out '^ Sum +[89][0-9]\.[0-9] +9[0-9]\.[0-9] +0\.0 '
has out "free to move along x is $((n / 2))\$"
run 1 1 modes K.mtx --mass ones.txt --count 12 --set max_iterations=1
has out '^ +12 .*not converged'
refused 2 "lumped.txt has 99 rows, but K.mtx has $n" modes K.mtx --mass lumped.txt --count 1
refused 2 "pressed.mtx has 99 rows" modes K.mtx --mass pressed.mtx --count 1
refused 1 'only 99 rows' modes chain.mtx --mass lumped.txt --count 100
refused 1 'either --mass or --geometric' modes chain.mtx --count 1
refused 1 'a flag of saamg solve' modes chain.mtx --rhs lumped.txt
refused 1 'a flag of saamg modes' solve chain.mtx --count 1
refused 1 'is the input' modes chain.mtx --mass pressed.mtx --count 1 --out pressed.mtx
run 2 2 modes chain.mtx --mass pressed.mtx --count 1
has err 'row 1 has the negative mass -2'

# Bad input
refused 2 'absent.mtx: cannot open' solve absent.mtx
refused 2 "pull.mtx has 2 rows, but K.mtx has $n" solve K.mtx --rhs pull.mtx
refused 1 'must be square' solve f.mtx
refused 1 'nodes of 4 unknowns; check --block, or give --dofs' solve K.mtx --block 4
refused 2 'give --dofs' solve K.mtx --coords all.mtx
refused 1 'up to node 540' solve K.mtx --coords xyz.mtx --dofs dofs.mtx
refused 1 'component 2 does not fit --block 1' solve K.mtx --dofs dofs.mtx --block 1
sed '1002s/.*/2.5/' dofs.mtx >half.mtx
refused 2 'the node of row 1000 ' solve K.mtx --dofs half.mtx
sed '3000s/$/,5/' K.mtx >comma.mtx
refused 3 'comma.mtx, line 3000: .*comma' solve comma.mtx
sed '1s/symmetric/general/' K.mtx >triangle.mtx
refused 2 'not symmetric: row .* write "symmetric" in a Matrix Market banner' solve triangle.mtx
mkdir folder.mtx
run 2 2 solve K.mtx --out folder.mtx
has err 'folder.mtx: cannot write it'
run 2 2 solve $'a"b\\c\t\xff.mtx' --json
one_object
is converged false
is reason '"bad_input"'
is residual null
has out '"a\\"b\\\\c\\u0009\\ufffd\.mtx: cannot open'
