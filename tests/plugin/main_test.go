package plugin

import (
	"log"
	"testing"

	"go.temporal.io/sdk/client"

	"github.com/rouse/rouse/local"
	"github.com/rouse/rouse/tests/cluster/inproc"
)

func TestMain(m *testing.M) {
	local.Supervise()
	inproc.Main(m)
}

// dial stands for a program's own connection to Temporal.
func dial() client.Client {
	connection, err := client.Dial(inproc.Options)
	check(err)
	return connection
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
