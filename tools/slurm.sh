#!/usr/bin/env bash
# Runs train.py or test.py under srun. GPUS, GPUS_PER_NODE, CPUS_PER_TASK and SRUN_ARGS shape the job.
set -euo pipefail
tool=$1
if [[ $# -lt 4 ]]; then
    echo "usage: slurm_$tool.sh PARTITION JOB_NAME CONFIG [options of $tool.py]" >&2
    exit 2
fi
gpus=${GPUS:-8}
per_node=${GPUS_PER_NODE:-$((gpus < 8 ? gpus : 8))}
# shellcheck disable=SC2086
exec srun --partition "$2" --job-name "$3" --ntasks "$gpus" --ntasks-per-node "$per_node" \
    --gres "gpu:$per_node" --cpus-per-task "${CPUS_PER_TASK:-5}" --kill-on-bad-exit=1 ${SRUN_ARGS:-} \
    "${PYTHON:-python3}" "$(dirname "$0")/$tool.py" "${@:4}" --launcher slurm
