package inherit

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhoStartsAJob(t *testing.T) {
	origin := func(change func(*Origin)) Origin {
		o := Origin{Context: "host", PIDNamespace: "host", Settings: Settings{Nice: new(0), Limits: map[string]Limit{openFiles: {1024, 4096}}}}
		change(&o)
		return o
	}
	var (
		plain      = origin(func(*Origin) {})
		niced      = origin(func(o *Origin) { o.Settings.Nice = new(19) })
		softLimit  = origin(func(o *Origin) { o.Settings.Limits[openFiles] = Limit{256, 4096} })
		hardLimit  = origin(func(o *Origin) { o.Settings.Limits[openFiles] = Limit{256, 256} })
		newGroup   = origin(func(o *Origin) { o.Context = "docker" })
		ownPIDs    = origin(func(o *Origin) { o.Context, o.PIDNamespace = "sandbox", "sandbox" })
		restricted = origin(func(o *Origin) { o.NoNewPrivileges = true })
	)
	for name, c := range map[string]struct {
		worker, caller Origin
		byCaller       bool
	}{
		"the same":                        {plain, plain, false},
		"a lower priority":                {plain, niced, false},
		"a higher priority":               {niced, plain, true},
		"a higher soft limit":             {softLimit, plain, false},
		"a lower hard limit":              {plain, hardLimit, false},
		"a higher hard limit":             {hardLimit, plain, true},
		"other groups":                    {plain, newGroup, true},
		"a worker that cannot use sudo":   {restricted, plain, true},
		"a sandbox with its own PIDs":     {niced, ownPIDs, false},
		"a sandbox with the machine PIDs": {niced, restricted, false},
	} {
		assert.Equal(t, c.byCaller, c.caller.MustStartOwnJob(c.worker), name)
	}
}
