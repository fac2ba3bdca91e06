#!/bin/bash
# Asks the benchmark to start ./run.sh and test it against the specification as it now stands.
exec </dev/tcp/127.0.0.1/@NUMBER@ || exit 2
read -r status || exit 2
cat
exit "$status"
