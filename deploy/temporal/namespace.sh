#!/bin/sh
# Creates the default namespace, and returns once it can be used.
set -eu

for _ in $(seq 60); do
	if temporal task-queue describe --task-queue rouse >/dev/null; then
		exit 0
	fi
	# It fails while the server starts, and once the namespace exists.
	temporal operator namespace create --namespace default --retention 7d || true
	sleep 1
done
echo "the default namespace is still not usable: see the temporal service's log" >&2
exit 1
