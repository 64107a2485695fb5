package gate

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestKindsAndClassifiers(t *testing.T) {
	h := rig.New(t)
	h.Configure("kinds:\n  summary:\n    depends: doc\n    requires: goal\n    classifier: sh ./classify\n  sources: {watch: src, depends: doc}")
	ruled := func(u user, classifier string, change ...string) task.Task {
		u.Write("classify", classifier)
		u.set("doc=thw plan", "goal=ship")
		job := u.start("echo the tail", "--kind", "summary", "--probe", "test ! -e down")
		u.set("doc=the plan")
		for _, line := range change {
			u.Shell(line)
		}
		return job.finish()
	}
	all := cases{
		"it sees both values, and clears the change": func(u user) {
			verdict(u.T, ruled(u, "cat >input; echo applicable"), envelope.Applicable)
			assert.Contains(u.T, u.Read("input"), `"before":"thw plan","after":"the plan"`)
		},
		"it discards, with reasons": func(u user) {
			verdict(u.T, ruled(u, `echo '{"class": "discard", "reasons": ["another plan"]}'`), envelope.Discard, "doc changed", "another plan")
		},
		"it cannot clear a doubt": func(u user) {
			verdict(u.T, ruled(u, "echo applicable", "touch down"), envelope.Advisory, "could not check")
		},
		"it is not asked about a discard": func(u user) {
			verdict(u.T, ruled(u, "touch asked; echo applicable", `starter session unset "$ROUSE_SESSION" goal`), envelope.Discard, "goal was unset", "doc changed")
			assert.False(u.T, u.Exists("asked"))
		},
		"a slow one does not hold the tail back": func(u user) {
			done := ruled(u, u.Latch().Wait()+"; echo applicable")
			verdict(u.T, done, envelope.Advisory, "doc changed", "did not answer in time")
			assert.Equal(u.T, "the tail", u.Notice(done.ID, task.NoticeResult).Task.Tail)
		},
		"flags win over the kind": func(u user) {
			u.set("doc=a")
			job := u.start("true", "--kind", "sources", "--no-workspace", "--requires", "doc")
			u.set("doc=b")
			verdict(u.T, job.finish(), envelope.Discard, "doc changed")
		},
		"a repository's kind, from a subdirectory": func(u user) {
			u.Write(".rouse.yaml", "kinds:\n  unit: {watch: src}\n")
			u.Repo(project)
			job := u.start("true", "--kind", "unit", "--dir", "docs")
			u.Shell("echo x >docs/guide.md; echo x >src/auth.go")
			verdict(u.T, job.finish(), envelope.Advisory, "src/auth.go changed")
		},
	}
	for name, classifier := range map[string]string{"fails": "echo applicable; exit 1", "says nothing": "true", "says maybe": "echo maybe", "prints half its JSON": `echo '{"class"'`} {
		all["one that "+name] = func(u user) {
			verdict(u.T, ruled(u, classifier), envelope.Advisory, "doc changed", "the classifier of kind summary failed")
		}
	}
	for _, key := range []string{"probe", "only_if", "only-if", "classifier", "apply"} {
		all["a repository may not name "+key] = func(u user) {
			u.Repo(map[string]string{".rouse.yaml": fmt.Sprintf("kinds:\n  unit:\n    %s: touch ran\n", key)})
			result := u.Starter("run", "--kind", "unit", "--", "true")
			assert.Equal(u.T, 64, result.Code)
			assert.Contains(u.T, result.Stderr, ".rouse.yaml")
			assert.False(u.T, u.Exists("ran"))
		}
	}
	all.run(t, h)
}
