package inherit

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNoTwoCeilingsAreEachAboveTheOther(t *testing.T) {
	ceiling := func(nice int, files uint64) Settings {
		return Settings{Nice: &nice, Limits: map[string]Limit{openFiles: {Hard: files}}}.Ceiling()
	}
	assert.True(t, ceiling(0, 500).Above(ceiling(19, 500)))
	assert.True(t, ceiling(0, 500).Above(ceiling(0, 100)))
	assert.False(t, ceiling(19, 500).Above(ceiling(0, 500)))
	assert.False(t, ceiling(0, 500).Above(ceiling(0, 500)))
	assert.False(t, ceiling(-5, 500).Above(ceiling(0, 500)), "the next worker would be no different")
	assert.False(t, ceiling(0, 100).Above(ceiling(19, 500)))
	assert.False(t, ceiling(19, 500).Above(ceiling(0, 100)))
}
