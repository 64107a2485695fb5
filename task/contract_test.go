package task

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAContractOverItsKind(t *testing.T) {
	kind := Contract{Watch: []string{"src"}, Depends: []string{"doc", "view"}, Requires: []string{"goal"}, Key: "a", MaxAge: 5}
	assert.Equal(t,
		Contract{Kind: "unit", Watch: []string{"src", "lib"}, Depends: []string{"view", "goal"}, Requires: []string{"doc"}, Key: "b", MaxAge: 5},
		Contract{Kind: "Unit", Watch: []string{"lib", "src"}, Depends: []string{"goal"}, Requires: []string{"doc"}, Key: "b"}.Over(kind))
	assert.Equal(t, []string{"doc", "view"}, kind.Depends)
	assert.NoError(t, Contract{NoWorkspace: true}.Over(kind).Validate())
	assert.False(t, Contract{Watch: []string{"src"}}.Over(Contract{NoWorkspace: true}).NoWorkspace)
}
