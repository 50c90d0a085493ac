#!/usr/bin/env bash
# registers.sh STEM FILE... : VARIANT...
# Lists the needs of one program's kernels, and leaves their assembly in STEM-VARIANT.{ptx,s}.
set -euo pipefail
stem=$1
mkdir -p "$(dirname "$stem")"

cp cl/common.cl "$stem.cl"
while shift && [ "$1" != : ]; do
    if [ -e "cl/$1.cl" ]; then cat "cl/$1.cl"; else cat src/*/"$1.h"; fi >>"$stem.cl"
done
shift

# compile LIBRARY FLAG...
compile() {
    local real height width wide
    IFS=-x read -r real height width wide <<<"$variant"
    $CLANG -cl-std=CL1.2 -O3 -w -S "$stem.cl" "${@:2}" \
        -Xclang -mlink-builtin-bitcode -Xclang "$LIBCLC/$1.bc" -DGROUP=128 \
        -DReal="$real" -DHEIGHT="$height" -DWIDTH="$width" -DIS_WIDE=$((${#wide} > 0))
}

printf '\n%-40s%27s%33s\n' '' 'sm_90: bytes of' 'gfx90a: bytes of'
printf '%-40s%9s%9s%9s%15s%9s%9s%9s\n' "${stem##*/}" registers stack spills registers stack spills local
for variant; do
    out=$stem-$variant
    compile nvptx64--nvidiacl -target nvptx64-nvidia-nvcl -march=sm_80 -o "$out.ptx"
    compile amdgcn--amdhsa -target amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -o "$out.s"
    $PTXAS -v -arch=sm_90 "$out.ptx" -o /dev/null 2>"$out.log" || { cat "$out.log" >&2; false; }
    awk -v variant="$variant" '
        /Function properties for/            { name = $NF }
        /bytes stack frame/                  { stack[name] = $1; spills[name] = $5 }
        /Used [0-9]+ registers/              { registers[name] = $5 }
        $1 == ".group_segment_fixed_size:"   { local = $2 }
        $1 == ".name:"                       { name = $2 }
        $1 == ".private_segment_fixed_size:" { private = $2 }
        $1 == ".vgpr_count:"                 { vgprs = $2 }
        $1 == ".vgpr_spill_count:" {
            printf "%-17s%-23s%9d%9d%9d%15d%9d%9d%9d\n", variant, name, registers[name],
                stack[name], spills[name], vgprs, private, 4 * $2, local
        }' "$out.log" "$out.s"
done
