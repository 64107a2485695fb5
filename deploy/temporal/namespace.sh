#!/bin/sh
# Creates the default namespace with Rouse's search attributes, and returns once they can be used.
set -eu

for _ in $(seq 60); do
	if temporal task-queue describe --task-queue rouse >/dev/null && temporal workflow count --query "RouseTask = 'none'" >/dev/null; then
		exit 0
	fi
	# It fails while the server starts, and once the namespace exists.
	temporal operator namespace create --namespace default --retention 7d || true
	temporal operator search-attribute create \
		--name RouseTask --type Keyword --name RouseTitle --type Text --name RouseOwner --type Keyword --name RouseSession --type Keyword \
		--name RouseOutcome --type Keyword --name RouseVerdict --type Keyword --name RouseWaiting --type Bool || true
	sleep 1
done
echo "the default namespace is still not usable: see the temporal service's log" >&2
exit 1
