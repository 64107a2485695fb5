//go:build outside

package gate

import (
	"testing"

	"github.com/rouse/rouse/tests/rig"
)

func TestANodeProjectsTests(t *testing.T) {
	passesUndisturbed(t, rig.New(t), map[string]string{
		"package.json": `{"scripts": {"test": "NODE_V8_COVERAGE=coverage/tmp node --test"}}`,
		"sum.js":       "module.exports = (a, b) => a + b\n",
		"sum.test.js":  "require('node:test')('sum', () => require('node:assert').equal(require('./sum')(1, 2), 3))\n",
	}, "coverage/", "npm", "test", "--no-update-notifier")
}
