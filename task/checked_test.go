package task

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAVerdictOfAnOlderReleaseIsWordedByItsEnvelope(t *testing.T) {
	stored := func(envelope string) string {
		var old Task
		require.NoError(t, json.Unmarshal([]byte(`{"id": "a", "title": "pytest", "dir": "/src/a", "origin": "starter", "state": "done",
			"outcome": {"kind": "failed", "exit_code": 1}, "verdict": {"class": "applicable", "reasons": []}, "envelope": `+envelope+`}`), &old))
		return old.NoticeText(false)
	}
	assert.Contains(t, stored(`[{"kind": "conversation"}]`), "[not checked]\nNo files were checked")
	assert.Contains(t, stored(`[{"kind": "workspace"}]`), "[applicable]\nChecked: the files that git does not ignore in the repository where it was started.")
	assert.Contains(t, stored(`[{"kind": "key", "name": "doc", "declared": true}]`), "[applicable]\nChecked: session key doc.\nNo files were checked")
}
