#!/bin/bash
# Rebuilds the examples. Needs CUDA 13, g++ and kinspect.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export LC_ALL=C

stencil() {  # blocks that must fit on a multiprocessor, output
    # Going through PTX keeps the path of the source relative.
    nvcc -ptx -arch=sm_80 -lineinfo -DBLOCKS="$1" stencil.cu -o - | sed "s|$PWD/||" > "$work/stencil.ptx"
    images=
    for sm in 80 90 100; do
        ptxas -arch sm_$sm "$work/stencil.ptx" -o "$work/$sm.cubin"
        images="$images --image3=kind=elf,sm=$sm,file=$work/$sm.cubin"
    done
    fatbinary --create="$2" --compress-all --compress-mode=size $images
}
stencil 1 "$work/stencil.fatbin"
kinspect kernels "$work/stencil.fatbin" --output stencil-baseline.json
stencil 2 stencil.fatbin

g++ -shared -fPIC -nostdlib -Wl,-z,noseparate-code grid.cpp -o libgrid.so && chmod a-x libgrid.so
cp grid.cpp libgrid.so "$work"
(cd "$work" && g++ -DAPP -c grid.cpp -o app.o && g++ app.o libgrid.so 2>&1 | sed 's|^/usr/bin/||') > link-failure.log
