#!/usr/bin/env bash
# slurm_train.sh PARTITION JOB_NAME CONFIG [options of train.py]
exec "$(dirname "$0")/slurm.sh" train "$@"
