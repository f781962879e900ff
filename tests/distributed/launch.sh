# shellcheck shell=bash
# Starts jobs on this machine alone, over shared memory, however few its cores and whoever its user.
mpirun=$1
export HOME=$TEST_TMPDIR TMPDIR=$TEST_TMPDIR OMP_NUM_THREADS=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm OMPI_MCA_coll=^ucc OMPI_MCA_osc=sm
export PRTE_MCA_plm_ssh_agent=false
# Open MPI keeps some memory to the end.
export ASAN_OPTIONS=detect_leaks=0

# expect_job RANKS STATUS PATTERN PROGRAM [ARGUMENT...]: STATUS is "ends" or "fails". Sets $output.
expect_job() {
  local status=ends
  output=$("$mpirun" --allow-run-as-root --oversubscribe --bind-to none -n "$1" "${@:4}" \
    </dev/null 2>&1) || status=fails
  if [[ $status != "$2" || ! $output =~ $3 ]]; then
    echo "Expected that '${*:4}' $2 on $1 ranks with /$3/, but it $status with:"
    echo "$output"
    exit 1
  fi
}
