package daemon

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/gate"
	"github.com/rouse/rouse/internal/machine/cmdline"
	"github.com/rouse/rouse/internal/machine/workspace"
	"github.com/rouse/rouse/task"
)

// checkoutOf returns where a new check works, or nil for any other task. It needs the command before it is masked.
func (d *Daemon) checkoutOf(ctx context.Context, t task.Task) *task.Checkout {
	if !t.Contract.Check {
		return nil
	}
	env := d.setting(t.ID).env
	tree := workspace.TreeOf(t.Dir)
	// A command may go to another work tree. A build directory outside git is none.
	if dirs := cmdline.FindPlaces(t.Argv, t.Shell, t.Dir, env).Dirs; len(dirs) > 0 {
		root, _ := workspace.Root(workspace.TreeOf(dirs[0]))
		tree = cmp.Or(root, tree)
	}
	checkout := task.Checkout{Tree: tree, Branch: workspace.BranchOf(ctx, tree, env)}
	for _, facet := range t.Envelope {
		if facet.Kind == envelope.Pushed && facet.Baseline.Digest != "" {
			_, checkout.Branch, _ = strings.Cut(envelope.Push(facet.Baseline.Digest).Branch(), "/")
		}
	}
	return &checkout
}

// checks returns the last result of each check, with its verdict as of now. It stores, sends and marks nothing.
// Those of one work tree stand together, and within it those of one branch. The most recent come first.
func (d *Daemon) checks(ctx context.Context, r api.ChecksRequest) ([]task.Task, error) {
	var tree string
	if r.Dir != "" {
		tree = workspace.TreeOf(r.Dir)
	}
	newest, err := d.ledger.LatestChecks(ctx, tree, api.MaxChecks)
	if err != nil {
		return nil, err
	}
	host := engine.New(d.host)
	gate.RereadEach(ctx, len(newest), func(ctx context.Context, i int, began time.Time) {
		newest[i] = gate.Reread(ctx, host, newest[i].WithAnnouncement(), began)
	})
	treeRank, branchRank := map[string]int{}, map[task.Checkout]int{}
	for i, t := range slices.Backward(newest) {
		treeRank[t.Checkout.Tree], branchRank[*t.Checkout] = i, i
	}
	slices.SortStableFunc(newest, func(a, b task.Task) int {
		return cmp.Or(treeRank[a.Checkout.Tree]-treeRank[b.Checkout.Tree], branchRank[*a.Checkout]-branchRank[*b.Checkout])
	})
	return newest, nil
}
