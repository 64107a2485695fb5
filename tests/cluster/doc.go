// Package cluster tests the worker and the plugin on Temporal servers of their
// own, with Temporal's own clients. Run .ci/install-cluster, then go test -tags outside.
package cluster
