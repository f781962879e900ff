#!/usr/bin/env bash
# Runs a program on two ranks of this machine, each bound to a hardware thread, over shared memory.
#
#   run.sh MPIRUN PROGRAM [ARGUMENT...]
set -euo pipefail

export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm OMPI_MCA_coll=^ucc
export PRTE_MCA_plm_ssh_agent=false
# Two threads of one core are used only if there is no second core.
unit=core
[[ $(lscpu --parse=core | grep -v '^#' | sort -u | wc -l) -ge 2 ]] || unit=hwthread
exec "$1" --allow-run-as-root --map-by "$unit" --bind-to "$unit" -n 2 "${@:2}"
