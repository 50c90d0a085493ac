# test/run counts the tests that passed, skipped and failed apart.
set -euo pipefail
run=$PWD/test/run
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
mkdir test
echo 'true' >test/test_good.sh
echo 'echo "skipped: no compiler"' >test/test_lacking.sh
echo 'echo "[  SKIPPED ] a_case"' >test/test_cmocka.sh
echo 'echo "skipped: a part"; false' >test/test_bad.sh

[[ $("$run" good lacking cmocka) = *'no compiler'*'1 passed, 2 skipped, 0 failed' ]]
"$run" lacking >/dev/null
status=0
summary=$("$run" good bad) || status=$?
[[ $status = 1 && $summary = *'1 passed, 0 skipped, 1 failed' ]]
