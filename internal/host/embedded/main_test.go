package embedded

import (
	"testing"

	"github.com/rouse/rouse/tests/rig"
)

func TestMain(m *testing.M) {
	rig.ExitIfShort()
	m.Run()
}
