//go:build outside

package cluster

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/store/postgres/postgrestest"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
)

const (
	// releasedStore is the dump of a store that a replica of release 0.2.0 left when it was killed.
	releasedStore = "testdata/store-0.2.0.sql"
	// productURL stands in a dump for the address of the product, whose port changes.
	productURL = "http://product.invalid"
)

var dumpStore = flag.String("dump-store", "", "have the binaries in ROUSE_TEST_BIN fill a store, and dump it to this `file`")

var largeResult = strings.Repeat("0123456\n", 2500)

func TestAReleasedStoreOpensWhole(t *testing.T) {
	t.Parallel()
	c, database := devServer(t), postgrestest.Start(t)
	p, address := newProduct(t, inproc.Dial(t, c.options())), database.NewDatabase(t)
	config := p.config(address) + "retention: 876000h\n"
	if *dumpStore != "" {
		fillStore(t, p, c.replicas(t, 1, config, "ROUSE_TASK_QUEUE=replica")[0])
		dump := output(t, exec.Command(filepath.Join(database.Bin, "pg_dump"), "--no-owner", "--schema=rouse", address))
		dump = regexp.MustCompile(`(?m)^(--|\\(un)?restrict ).*\n+`).ReplaceAllString(strings.ReplaceAll(dump, p.url, productURL)+"\n", "")
		require.NoError(t, os.WriteFile(*dumpStore, []byte(dump), 0o644))
		return
	}
	dump, err := os.ReadFile(releasedStore)
	require.NoError(t, err)
	load := exec.Command(filepath.Join(database.Bin, "psql"), "--no-psqlrc", "-q", "--set=ON_ERROR_STOP=1", address)
	load.Stdin = strings.NewReader(strings.ReplaceAll(string(dump), productURL, p.url))
	output(t, load)
	r := c.replicas(t, 1, config)[0]

	// This Temporal server has never heard of the open task, so recovery ends it from its record.
	require.Equal(t, task.Lost, settled(t, r, "running").Outcome.Kind)
	rig.Eventually(t, "its notice", func() bool { return len(noted(p, p.notices, "running")) > 0 })
	for id, standing := range map[task.ID]task.Standing{"applied": task.Applied, "read": task.Applied, "held": task.Waiting, "large": task.Waiting, "dismissed": task.Dismissed} {
		require.Equal(t, standing, settled(t, r, id).Standing(), id)
		require.Empty(t, noted(p, p.notices, id), "%s was told of again", id)
	}
	require.Equal(t, task.WakeAcknowledged, settled(t, r, "applied").Wake.State)
	require.Equal(t, 3, must(t, r, api.Count, task.Filter{Owner: "ada", Inbox: true}).Count)
	require.Equal(t, map[string]string{"version": "2"}, must(t, r, api.Session, api.SessionRequest{Session: "editor"}).Keys)

	for id, result := range map[task.ID]string{"held": "rewrote held", "large": largeResult} {
		accepted := must(t, r, api.Accept, api.AcceptRequest{TaskRequest: api.TaskRequest{ID: string(id), AllOwners: true}})
		require.Equal(t, task.Applied, accepted.Standing(), accepted.Account())
		require.True(t, noted(p, p.applies, id)[0].Result == result, id)
	}
}

// fillStore has a replica leave a task at each stage that a store keeps, and kills it.
func fillStore(t *testing.T, p *product, r *replica) {
	t.Helper()
	setVersion := func(version string) {
		must(t, r, api.Session, api.SessionRequest{Session: "editor", Set: map[string]string{"version": version}})
	}
	finish := func(ids ...task.ID) {
		for _, id := range ids {
			p.job(id).end()
			rig.Eventually(t, "the task to be done", func() bool { return settled(t, r, id).State == task.Done })
		}
	}
	setVersion("1")
	for id, owner := range map[task.ID]task.Owner{"applied": "ada", "read": "bob", "held": "ada", "large": "ada", "dismissed": "bob", "running": "bob"} {
		spec := p.spec(id, owner, "editor")
		if spec.Delivery.Wake = id == "applied"; id == "large" {
			spec.Call, spec.On, spec.Title = nil, "", "a large result"
			spec.Argv = []string{"sh", "-c", `while [ ! -e "$HOME/go" ]; do sleep 0.05; done; yes 0123456 | head -c 20000 > "$ROUSE_RESULT"`}
		}
		must(t, r, api.Run, api.RunRequest{Spec: spec})
	}
	finish("applied", "read")
	setVersion("2")
	r.Write(r.Path("user", "go"), "")
	finish("held", "large", "dismissed")
	must(t, r, api.Dismiss, api.TaskRequest{ID: "dismissed", AllOwners: true})
	finish("dismissed")
	must(t, r, api.ReadOwned, api.OwnerRequest{Owner: "bob"})
	<-p.job("running").begun
	r.end(syscall.SIGKILL)
	powerOff(t, r.Home)
}
