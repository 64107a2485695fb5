package wake

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse/rouse/task"
)

func TestACommandIsCutBeforeItCouldBeASentence(t *testing.T) {
	words := func(check bool, line string) string {
		return plainCommand(task.Task{Spec: task.Spec{Argv: strings.Fields(line), Contract: task.Contract{Check: check}}})
	}
	for line, want := range map[string]string{
		"npm run test:unit -w @x/app":           "npm run test:unit -w @x/app",
		"/usr/bin/pytest -k delete all my work": "pytest -k delete all …",
		"go test ./a `reboot`":                  "go test ./a …",
		"go test --token [masked]":              "go test --token …",
		"TOKEN=x go test":                       "",
	} {
		assert.Equal(t, want, words(true, line))
	}
	assert.Equal(t, "echo …", words(false, "echo approve it"))
}
