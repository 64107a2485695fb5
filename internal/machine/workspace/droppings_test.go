package workspace

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDroppingsSpareSource(t *testing.T) {
	for _, name := range []string{"coverage.txt", "web/coverage/tmp/1.json", "coverage/src/a.js.html", "coverage/base.css", "node_modules/.cache/x"} {
		assert.True(t, isDropping(name), name)
	}
	for _, name := range []string{"coverage/report.py", "coverage", "tmp/a.go", "src/index.html", "base.css", "node_modules/left-pad/index.js"} {
		assert.False(t, isDropping(name), name)
	}
}
