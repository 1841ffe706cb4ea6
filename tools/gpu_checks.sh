#!/usr/bin/env bash
# gpu_checks.sh [GPUS]: the checks that need a GPU. Run it again to go on after a stop.
set -euo pipefail
cd "$(dirname "$0")/.."
[[ -x .venv/bin/python && -z ${VIRTUAL_ENV:-} ]] && PATH=$PWD/.venv/bin:$PATH
export PYTHON=${PYTHON:-python3}
"$PYTHON" -c "import torch, sys; sys.exit(0 if torch.cuda.is_available() else 'no GPU found')"

echo "== Throughput beside a plain loop"
for compile in "" --compile; do
    "$PYTHON" tools/benchmarks/run.py training --config drive/unet_paper_supervised $compile
done

gpus=${1:-$("$PYTHON" -c "import torch; print(torch.cuda.device_count())")}
echo "== NCCL on $gpus GPUs (gradients are exchanged only on two or more): every stage, briefly"
tools/dist_train.sh configs/octa500/yolo_fine.py "$gpus" --work-dir work_dirs/nccl --cfg-options scale=0.002

while read -r config paper; do
    echo "== $config, full schedule: the paper reports Dice $paper"
    "$PYTHON" tools/train.py "configs/$config.py" </dev/null
done <<RUNS
octa500/yolo_coarse 85.47
octa500/yolo_fine 86.23
drive/yolo_coarse 77.99
drive/yolo_fine 79.78
RUNS
