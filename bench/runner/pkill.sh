#!/bin/bash
# Stands in for pkill and killall. It matches as they do, but only among the processes of this
# run, and signals those by pid. The runner fills in the process from which they all descend.
root=@NUMBER@
signal=TERM
match=()
[[ ${0##*/} == killall ]] && match=(-x)
names=()

while (($#)); do
    case $1 in
    -s | --signal) signal=$2 && shift ;;
    --signal=*) signal=${1#*=} ;;
    -[0-9]* | -[A-Z][A-Z]*) signal=${1#-} ;;
    -e | -q | -w | --) ;;
    -[uUPgGt]) match+=("$1" "$2") && shift ;;
    -*) match+=("$1") ;;
    *) names+=("$1") ;;
    esac
    shift
done

is_ours() {
    local pid=$1 stat
    while ((pid > 1)) && read -r stat 2>/dev/null <"/proc/$pid/stat"; do
        read -r _ pid _ <<<"${stat##*) }"
        ((pid == root)) && return 0
    done
    return 1
}

status=1
for name in "${names[@]}"; do
    for pid in $(pgrep "${match[@]}" -- "$name"); do
        ((pid != $$)) && is_ours "$pid" && kill "-$signal" "$pid" && status=0
    done
done
exit $status
