package supervisor

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyTheEndOfAFileIsTheAgentsLastLine(t *testing.T) {
	for end, want := range map[string]lastLine{
		"out\n\n[exited with code 3]\n":                          {kind: exited, code: 3, offset: 4},
		"out\n[exited with code 255]\n":                          {kind: exited, code: 255, offset: 3},
		"\n[killed]\n":                                           {kind: killed},
		"\n[process exited while detached; exit code unknown]\n": {kind: exitedDetached},
		"[killed]\nmore\n":                                       {offset: 14},
		"[exited with code -1]\n":                                {offset: 22},
		"":                                                       {},
	} {
		assert.Equal(t, want, parseLastLine([]byte(end)), "%q", end)
	}
}
