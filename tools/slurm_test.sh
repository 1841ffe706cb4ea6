#!/usr/bin/env bash
# slurm_test.sh PARTITION JOB_NAME CONFIG [CHECKPOINT] [options of test.py]
exec "$(dirname "$0")/slurm.sh" test "$@"
